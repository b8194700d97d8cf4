"""From a camera's message to a result, under the parameters in force."""

import time
from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from exgate.agent.ros.parameters import LIVE, MODEL_OPTIONS, Parameters
from exgate.agent.ros.work.health import Health
from exgate.agent.ros.work.live_agent import LiveAgent
from exgate.agent.ros.work.sight import Answer, Sight, load_model, read_cues
from exgate.agent.tick import Tick
from exgate.errors import InputError
from exgate.perception.cameras.messages.decoding import decode_message
from exgate.perception.cameras.timed_frame import SECOND, nanoseconds
from exgate.symbolic import load_rules
from exgate.symbolic.language.loader import Plugins


class Arrival(NamedTuple):
    message: Any
    topic: str
    when: float
    """By `time.perf_counter`."""


class Outputs(Protocol):
    def result(self, header: Any, width: int, height: int, answer: Answer) -> None: ...

    def tick(self, tick: Tick, now: int) -> None: ...


class Pipeline:
    """One thread calls `handle`, and another may `change` it meanwhile."""

    def __init__(self, parameters: Parameters, health: Health, name: str, functions: Plugins = ()) -> None:
        self.parameters, self._health, self._functions = parameters, health, functions
        self.sight = self._sight(parameters, reload=True)
        self.agent = None
        if parameters.rules:
            program = load_rules(parameters.rules, functions=functions)
            self.agent = LiveAgent(program, self.sight.model, parameters, health, name)

    def change(self, values: Mapping[str, Any]) -> None:
        """Sets parameters, all of them or none. Setting `model` or `rules` reads it again, even from the same path."""
        new = self.parameters.changed(values)
        fixed = [name for name in values if name not in LIVE and getattr(new, name) != getattr(self.parameters, name)]
        if bool(new.rules) != bool(self.parameters.rules):
            raise InputError("rules can be swapped, but not added or taken away. Restart the node, or clean it up.")
        if fixed:
            raise InputError(f"{fixed[0]} is read when the node is configured. Restart the node, or clean it up.")
        sight = self._sight(new, reload=not MODEL_OPTIONS.isdisjoint(values))
        if self.agent and "rules" in values:
            self.agent.reload(load_rules(new.rules, functions=self._functions))
        self.parameters, self.sight = new, sight

    def handle(self, arrival: Arrival | None, now: int, outputs: Outputs) -> None:
        """Without a frame, or with a bad one, an agent still ticks. `now` is ROS time in nanoseconds."""
        picture, age = None, 0.0
        if arrival:
            age = self._age(arrival, now) if self.agent else 0.0
            try:
                picture = decode_message(arrival.message, arrival.topic)
            except InputError as error:
                self._health.report("frame", error)
        sight, answer, tick = self.sight, Answer(), None
        if self.agent:
            answer, tick = self.agent.step(sight.model, picture, now, age, self.parameters)
        elif picture is not None:
            answer.ask(sight.model, picture, sight.cues)
        if arrival and picture is not None:
            outputs.result(arrival.message.header, picture.shape[1], picture.shape[0], answer)
            self._health.answered(time.perf_counter() - arrival.when, answer.model_seconds)
        if self.agent and tick:
            outputs.tick(tick, now)
            self.agent.write_trace()

    def close(self) -> None:
        if self.agent:
            self.agent.close()

    def _sight(self, parameters: Parameters, *, reload: bool) -> Sight:
        if parameters.rules and parameters.cue:
            raise InputError("with rules, the rules choose the cue. Send a goal instead.")
        model = load_model(parameters) if reload else self.sight.model
        return Sight(model, read_cues(parameters.cue, model))

    def _age(self, arrival: Arrival, now: int) -> float:
        """A frame is never younger than its arrival, whatever its stamp says."""
        stamp, waited = nanoseconds(arrival.message.header.stamp), time.perf_counter() - arrival.when
        if not (stamp and now and self.parameters.trust_stamps) or stamp > now:
            return waited
        if (age := (now - stamp) / SECOND) >= self.parameters.percept_lifetime:
            self._health.report(
                "time",
                "by their stamps, frames are older than percept_lifetime, so the rules do not get their percepts. For "
                "a bag, set use_sim_time and play it with --clock. For a camera with its own clock, set trust_stamps "
                "to false.",
            )
        return age
