"""What a sweep is to run, and the fingerprints that tell whether it is still the same sweep."""

import json
import math
import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from exgate.errors import InputError
from exgate.scenarios.files.finding import runs_folder
from exgate.scenarios.files.loader import Scenario, load_scenario
from exgate.scenarios.files.rules import SOURCE
from exgate.scenarios.sweeps.digests import digest, module_digest
from exgate.symbolic import load_plugins

MOST_VARIANTS = 1000
MOST_RUNS = 10_000_000
LAST_SEED = 2**40  # the stand-in's survey starts here

Row: TypeAlias = dict[str, Any]
"""A run's `variant`, `status` and `error`, and as much of its outcome as there is."""


class Run(NamedTuple):
    variant: int
    seed: int
    quantiles: Mapping[str, float] | None = None
    traced: bool = False


@dataclass(frozen=True)
class Variant:
    """The scenario with one value for each varied key."""

    values: Mapping[str, str]
    scenario: Scenario

    @property
    def label(self) -> str:
        return ", ".join(f"{key}={value}" for key, value in self.values.items()) or self.scenario.name

    @property
    def stand_in(self) -> bool:
        return bool(self.scenario.settings.perception and self.scenario.settings.perception.stand_in)


@dataclass(frozen=True)
class Plan:
    source: str
    overrides: tuple[str, ...]
    plugins: tuple[str, ...]
    varied: Mapping[str, Sequence[str]]
    variants: tuple[Variant, ...]
    seeds: range
    search: bool
    digests: Mapping[str, str]
    """Of each file and folder that the runs read."""

    @property
    def name(self) -> str:
        return self.variants[0].scenario.name

    def fingerprints(self) -> dict[str, str]:
        """By the words that a refusal uses. The seeds are not among them, so a sweep can be given more."""
        templates = [variant.scenario.template for variant in self.variants]

        def contents(*sections: str) -> list[str | None]:
            return [
                self.digests.get(path) for one in templates for key, path in one.files.items() if key[0] in sections
            ]

        parts = {
            "the options": [list(self.varied.items()), self.search and self.seeds.start],
            "the scenario": [template.root.data() for template in templates],
            "the rules": [[text for name, text in one.rules["texts"].items() if name != SOURCE] for one in templates],
            "the model": contents("perception", "language"),
            "the world's data": contents("world"),
            "a plug-in": [self.digests.get(plugin) or module_digest(plugin) for plugin in self.plugins],
            "exgate's version": version("exgate"),
        }
        return {name: sha256(json.dumps(part).encode()).hexdigest()[:16] for name, part in parts.items()}

    def usual_folder(self) -> Path:
        """The same for the same sweep, which so resumes, and another once anything has changed."""
        mark = sha256(json.dumps(self.fingerprints()).encode()).hexdigest()[:8]
        return runs_folder(self.name, f"sweep-{mark}")

    def command(self, row: Row) -> str:
        """The command line that makes this run again."""
        drawn = {key: json.dumps(value) for key, value in row["parameters"].items()} if self.search else {}
        settings = (f"{key}={value}" for key, value in [*self.variants[row["variant"]].values.items(), *drawn.items()])
        words = ["exgate", "run", self.source, "--seed", str(row["seed"])]
        words += [word for setting in (*self.overrides, *settings) for word in ("--set", setting)]
        return shlex.join(words + [word for plugin in self.plugins for word in ("--plugin", plugin)])


def plan_sweep(
    source: str | os.PathLike[str],
    seeds: int,
    vary: Mapping[str, Iterable[object]] | None = None,
    overrides: Iterable[str] = (),
    *,
    first_seed: int | None = None,
    plugins: Iterable[str | os.PathLike[str]] = (),
    search: bool = False,
) -> Plan:
    """Every combination of the values in `vary` meets the same seeds, from the scenario's own or `first_seed`."""
    varied = {key: [_as_text(value) for value in values] for key, values in (vary or {}).items()}
    overrides, names = tuple(overrides), tuple(os.fspath(plugin) for plugin in plugins)
    for key, values in varied.items():
        if key == "seed":
            raise InputError("every variant meets the same seeds, so `seed` cannot vary. Use --seeds and --first-seed.")
        if not values or len(set(values)) < len(values):
            raise InputError(f"give {key} different values to vary, and each of them once.")
    count = math.prod(map(len, varied.values()))
    if count > MOST_VARIANTS or not 0 < count * seeds <= MOST_RUNS:
        limits = f"up to {MOST_VARIANTS:,} variants and from 1 to {MOST_RUNS:,} runs"
        raise InputError(f"a sweep has {limits}, not {count:,} and {count * seeds:,}.")
    functions, variants = load_plugins(names), []
    for combination in product(*varied.values()):
        chosen = dict(zip(varied, combination, strict=True))
        settings = [*overrides, *(f"{key}={value}" for key, value in chosen.items())]
        variants.append(Variant(chosen, load_scenario(source, settings, functions=functions, seed=first_seed)))
    first = variants[0].scenario.settings.seed
    if not 0 <= first <= LAST_SEED - seeds:
        raise InputError(f"a sweep's seeds are from 0 and below {LAST_SEED:,}.")
    paths = {path for variant in variants for path in variant.scenario.template.files.values()}
    paths |= {name for name in names if name.endswith(".py")}
    digests = {path: digest(path) for path in sorted(paths) if Path(path).exists()}
    return Plan(
        os.fspath(source), overrides, names, varied, tuple(variants), range(first, first + seeds), search, digests
    )


def _as_text(value: object) -> str:
    return os.fspath(value) if isinstance(value, str | Path) else json.dumps(value)
