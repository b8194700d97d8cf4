"""Plays a world through its adapter, and reports what would break a run or spoil its results."""

import json
import warnings
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack
from random import Random
from reprlib import repr as brief
from typing import Any

import numpy as np
from gymnasium import Env

from exgate.agent import Action
from exgate.agent.intake import FactData, take_in
from exgate.agent.seeing.eyes import fingerprint
from exgate.errors import ExgateError, RunError, suggest
from exgate.scenarios.worlds.checking.problems import Problem, first_of_each
from exgate.scenarios.worlds.contract import Adapter, Episode, Score, guarding
from exgate.scenarios.worlds.plugins import make_adapter
from exgate.scenarios.worlds.vocabulary import FACT_TYPES
from exgate.symbolic import Engine, Program, load_rules

SEEDS = (0, 1, 2)
PLACE_KEYS = ("id", "x", "y", "shows", "categories")


def check_world(
    adapter: type[Adapter] | Callable[[], Adapter],
    *,
    options: Mapping[str, Any] | None = None,
    rules: Program | None = None,
    actions: Sequence[Action] = (),
    steps: int = 50,
) -> list[Problem]:
    """Takes random actions on three seeds, each in two environments side by side. An empty list means no problem.

    Args:
        adapter: An adapter's class, or a function that returns a new environment in its adapter.
        options: The arguments of the class's `make`.
        rules: With these, the world's facts must fit their types.
        actions: Examples of those that need arguments. Each name is also tried bare, which the adapter may refuse.
    """

    def make() -> Adapter:
        return make_adapter(adapter, options or {}) if isinstance(adapter, type) else adapter()

    problems: list[Problem] = []
    for seed in SEEDS:
        with ExitStack() as stack, warnings.catch_warnings(action="ignore"):
            one, twin = make(), make()
            if not isinstance(one.env, Env):
                return [Problem("env", f"`make` must return a gymnasium.Env, not {brief(one.env)}.")]
            if one.env.unwrapped is twin.env.unwrapped:
                return [Problem("env", "`make` must return a new environment each time: episodes run side by side.")]
            stack.callback(one.env.close)
            stack.callback(twin.env.close)
            try:
                with guarding("the adapter broke"):
                    for problem in _Trial(one, twin, seed, rules).play(actions, steps):
                        problems.append(problem)  # noqa: PERF402 (those before an error are kept)
            except ExgateError as error:
                problems.append(Problem("error", str(error)))
    return first_of_each(problems)


class _Trial:
    def __init__(self, one: Adapter, twin: Adapter, seed: int, rules: Program | None) -> None:
        self._episode, self._twin = Episode(one, seed), Episode(twin, seed)
        self._seed = seed
        self._memory = Engine(rules) if rules else None
        self._scoring = Engine(load_rules({"types": FACT_TYPES}))
        self._commands: list[Any] = []
        command = one.command

        def noted(actions: Sequence[Action]) -> Any:
            self._commands.append(command(actions))
            return self._commands[-1]

        one.command = noted  # type: ignore[method-assign]

    def play(self, examples: Sequence[Action], steps: int) -> Iterator[Problem]:
        episode, adapter, random = self._episode, self._episode.adapter, Random(self._seed)
        names = adapter.actions
        if isinstance(names, str) or not names or not all(isinstance(name, str) for name in names):
            yield Problem("actions", f"`actions` must list the names of the actions, or map them, not {brief(names)}.")
            return
        yield from _description(adapter.describe())
        yield from self._observation()
        choices = [[], *([Action(name)] for name in names), *([example] for example in examples)]
        taken: list[Action] = []
        # Each is tried once before any is repeated, since an episode may be short.
        for chosen in [*random.sample(choices, len(choices)), *random.choices(choices, k=steps)]:
            frame, pixels = episode.frame, fingerprint(episode.frame)
            if not (yield from self._step(chosen, may_be_refused=bool(chosen) and chosen[0] not in examples)):
                continue
            taken += chosen
            if fingerprint(frame) != pixels:
                yield Problem("shared-frame", "a step changed the frame before it. Return a copy from `frame`.")
            yield from self._observation()
            if episode.ended:
                break
        if not taken and not episode.ended:
            yield Problem("actions", "every action was refused. If they need arguments, give examples in `actions`.")
        if not isinstance(score := adapter.score(), Score):
            yield Problem("score", f"`score` must return an exgate.scenarios.Score, not {brief(score)}.")

    def _step(self, actions: list[Action], *, may_be_refused: bool) -> Generator[Problem, None, bool]:
        """Yields problems, and returns whether the step was taken."""
        self._commands.clear()
        try:
            self._episode.step(actions)
        except RunError as error:
            if may_be_refused and error.__cause__ is None and not self._commands:
                return False
            yield from self._command(actions)
            raise
        yield from self._command(actions)
        self._twin.step(actions)
        return True

    def _command(self, actions: list[Action]) -> Iterator[Problem]:
        space, name = self._episode.adapter.env.action_space, actions[0].name if actions else "no act"
        for command in self._commands:
            if not space.contains(command):
                yield Problem("command", f"for '{name}' the command is {brief(command)}, which is not in {space}.")

    def _observation(self) -> Iterator[Problem]:
        episode, twin = self._episode, self._twin
        frame = episode.frame
        is_picture = isinstance(frame, np.ndarray) and frame.dtype == np.uint8 and frame.shape[2:] == (3,)
        if frame is not None and not is_picture:
            given = f"{frame.shape} {frame.dtype}" if isinstance(frame, np.ndarray) else brief(frame)
            yield Problem("frame", f"`frame` must return a (height, width, 3) uint8 array or None, not {given}.")
        problems = [*_facts("facts", episode.facts, self._memory), *_facts("truth", episode.truth, self._scoring)]
        yield from problems
        if not problems and _state(episode) != _state(twin):
            yield Problem(
                "seed",
                f"two runs of seed {self._seed} with the same actions differ. Draw all chance from the environment's"
                " `np_random`, after `super().reset(seed=seed)`, and keep no state on a class.",
            )


def _state(episode: Episode) -> tuple[object, ...]:
    return fingerprint(episode.frame), _as_json([episode.facts, episode.truth]), episode.ended


def _facts(method: str, facts: Sequence[FactData], engine: Engine | None) -> Iterator[Problem]:
    if not isinstance(facts, list | tuple) or not all(map(_is_fact, facts)):
        yield Problem(method, f"`{method}` must return a list of {{TYPE: {{slot: value}}}}, not {brief(facts)}.")
        return
    for fact in facts:
        (kind,) = fact
        if method == "facts" and kind.startswith("world."):
            yield Problem("leak", f"`facts` gives {kind} to the agent. The truth belongs in `truth`.")
        elif method == "truth" and kind not in FACT_TYPES:
            yield Problem(method, f"`truth` gives the unknown type '{kind}'.{suggest(kind, FACT_TYPES)}")
        elif not _as_json(fact):
            yield Problem(method, f"`{method}` gives {fact}. Values must be text, finite numbers or lists of them.")
        elif engine:
            try:
                take_in(engine, fact)
            except ExgateError as error:
                yield Problem(method, f"`{method}` gives {brief(fact)}, but {error.message}")


def _is_fact(fact: object) -> bool:
    return isinstance(fact, Mapping) and len(fact) == 1 and all(isinstance(slots, Mapping) for slots in fact.values())


def _description(truth: Any) -> Iterator[Problem]:
    if not isinstance(truth, dict) or not _as_json(truth):
        yield Problem("describe", f"`describe` must return a dict that JSON can hold, not {brief(truth)}.")
    elif "size" in truth:
        walls, places = truth.get("walls", ()), truth.get("places", ())
        if np.shape(truth["size"]) != (2,) or any(np.shape(wall) != (2,) for wall in walls):
            yield Problem("describe", "a map's `size` is [columns, rows], and each of its `walls` is [x, y].")
        if not all(isinstance(place, dict) and place.keys() >= set(PLACE_KEYS) for place in places):
            yield Problem("describe", f"each of a map's `places` needs the keys {', '.join(PLACE_KEYS)}.")


def _as_json(value: object) -> str | None:
    """None for what a trace cannot hold. NumPy's numbers and arrays it can."""
    try:
        return json.dumps(value, allow_nan=False, default=lambda value: value.tolist())
    except (AttributeError, TypeError, ValueError):
        return None
