"""All that a worker needs to know of a sweep."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Self

from exgate.errors import InputError, Location
from exgate.scenarios.files.loader import Template
from exgate.scenarios.sweeps.digests import digest
from exgate.scenarios.sweeps.plan import Plan


@dataclass(frozen=True)
class Job:
    templates: tuple[Template, ...]
    first_seed: int
    plugins: tuple[str, ...]
    digests: Mapping[str, str]
    timeout: float
    """The seconds that one tick may take."""
    version: str

    @classmethod
    def of(cls, plan: Plan, timeout: float) -> Self:
        templates = tuple(variant.scenario.template for variant in plan.variants)
        return cls(templates, plan.seeds.start, plan.plugins, plan.digests, timeout, version("exgate"))

    def moved(self, copies: Mapping[str, str]) -> Self:
        """The job with these copies in the place of its files."""
        return replace(
            self,
            templates=tuple(
                replace(template, files={key: copies.get(path, path) for key, path in template.files.items()})
                for template in self.templates
            ),
            plugins=tuple(copies.get(plugin, plugin) for plugin in self.plugins),
            digests={copies.get(path, path): known for path, known in self.digests.items()},
        )

    def verify(self) -> None:
        """That this machine has what the sweep began with."""
        if version("exgate") != self.version:
            raise InputError(f"a worker has exgate {version('exgate')}. Install {self.version} on every worker.")
        for path, known in self.digests.items():
            if digest(path) != known:
                raise InputError("this changed while the sweep ran. Undo that to resume.", Location(path))
