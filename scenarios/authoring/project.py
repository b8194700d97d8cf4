"""The files that an author names, and the programs that they make."""

from __future__ import annotations

import os
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from exgate.errors import InputError, InputErrors, Location
from exgate.scenarios.authoring.targets import paths_of
from exgate.scenarios.files.rules import read_listed_rules
from exgate.symbolic.language.document import Node, read_text
from exgate.symbolic.language.loader import Plugins, read_rules
from exgate.symbolic.language.program import Program
from exgate.symbolic.language.sources import SUFFIXES, included_path, shared_document

SCENARIO_KEYS = {"world", "perception", "extends"}
_TEST_FILE_KEYS = {"include", "tests"}


class File(NamedTuple):
    """A scenario or a rule file. One that is not valid YAML has an `error`, and no keys."""

    name: str
    keys: dict[str, Node]
    error: InputError | None = None

    @property
    def is_scenario(self) -> bool:
        return not SCENARIO_KEYS.isdisjoint(self.keys)

    def items(self, key: str) -> list[Node]:
        return self.keys[key].items() if key in self.keys else []

    @property
    def program_key(self) -> object:
        """Equal for files that hold only tests of the same rules, and so share one program."""
        only_tests = self.keys and self.keys.keys() <= _TEST_FILE_KEYS
        if not only_tests or any(node.document.errors for node in self.keys.values()):
            return self.name
        included = self.items("include")
        if not all(entry.is_scalar for entry in included):
            return self.name
        return os.path.dirname(self.name), *[entry.value for entry in included]  # noqa: PTH120

    @property
    def included_paths(self) -> list[Path]:
        """Each starts from the file that names it, which for a scenario may be one that it extends."""
        by_path = [node for node in self._included if node.value.lower().endswith(SUFFIXES)]
        return [included_path(node.value, node.document.name) for node in by_path if "\0" not in node.value]

    @property
    def _included(self) -> list[Node]:
        entries = self.items("rules" if self.is_scenario else "include")
        keys = [node.key for one in entries if one.is_mapping for node in one.value.values() if node.key]
        return [*(one for one in entries if one.is_scalar), *keys]


class Loaded(NamedTuple):
    """There is no program when a file could not be found or parsed."""

    program: Program | None
    errors: list[InputError]

    def sound(self) -> Program:
        if self.errors or self.program is None:
            raise InputErrors(self.errors)
        return self.program


class Project:
    """`targets` are files, folders, built-in scenarios and libraries.

    `files`, by their real paths, are those and all that they include by path. A library is not one of them unless it
    is named.
    """

    def __init__(self, targets: Iterable[str | Path], functions: Plugins = ()) -> None:
        self.functions = list(functions)
        self.files: dict[str, File] = {}
        self._includes: dict[str, list[str]] = {}
        self._loaded: dict[object, Loaded] = {}
        waiting = [path for target in targets for path in paths_of(str(target))]
        for path in waiting:
            if (real := os.path.realpath(path)) not in self.files and path.is_file():
                file = self.files[real] = _read(path)
                includes = file.included_paths
                self._includes[real] = [os.path.realpath(include) for include in includes]
                waiting += includes

    def load(self, file: File) -> Loaded:
        """A file with all that it includes."""
        if (key := file.program_key) not in self._loaded:
            self._loaded[key] = self._load(file)
        return self._loaded[key]

    def _load(self, file: File) -> Loaded:
        try:
            if file.error:
                raise file.error
            if not file.is_scenario:
                return Loaded(*read_rules(Path(file.name), functions=self.functions))
            if "rules" not in file.keys:
                raise InputError("a scenario needs `rules`, such as [agent/search].", Location(file.name, 1))
            return Loaded(*read_listed_rules(file.keys["rules"], self.functions))
        except InputError as error:
            return Loaded(None, [error])

    def reach(self, file: File) -> set[str]:
        """The real paths of a file and of all that it includes by path."""
        found = [os.path.realpath(file.name)]
        for real in found:
            found += [other for other in self._includes[real] if other in self.files and other not in found]
        return set(found)

    def roots(self, done: Iterable[str] = ()) -> Iterator[File]:
        """Each scenario, and enough rule files to reach the rest but for the real paths in `done`.

        A file that is not valid YAML is always one, since loading stops at the first that it meets.
        """
        reached, included = set(done), {real for reals in self._includes.values() for real in reals}
        for real, file in sorted(
            self.files.items(), key=lambda entry: (not entry[1].is_scenario, entry[0] in included)
        ):
            if real not in reached or file.error:
                reached |= self.reach(file)
                yield file


def names_in(program: Program, reals: Container[str]) -> dict[str, str]:
    """Those of the real paths that a program reads, by the names that it knows them by."""
    return {name: real for name in program.sources["texts"] if (real := os.path.realpath(name)) in reals}


def _read(path: Path) -> File:
    try:
        document = shared_document(read_text(path), str(path))
        file = File(str(path), document.root.mapping("a rule file, with keys such as `types` and `rules`,"))
        if file.is_scenario and any(key in ("extends", "parameters") or key.endswith("+") for key in file.keys):
            from exgate.scenarios.files.extending import read_drawn

            return File(file.name, read_drawn(path).value)
        return file
    except InputError as error:
        return File(str(path), {}, error)
