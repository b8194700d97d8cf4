"""Lets pytest collect the `tests:` of rule files. Nothing else of exgate is imported until it meets such a file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from exgate.scenarios.authoring.project import File
    from exgate.scenarios.authoring.suite import Suite
    from exgate.symbolic.language.document import Node

_TESTS = re.compile(r"^tests\s*:.*?\b(expect|forbid)\s*:", re.MULTILINE | re.DOTALL)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("exgate_plugins", "Python files or modules whose functions rules may call.", type="linelist")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() not in (".yaml", ".yml"):
        return None
    from exgate.errors import InputError
    from exgate.symbolic.language.document import read_text

    try:
        has_tests = _TESTS.search(read_text(file_path))
    except InputError:
        return None
    if not has_tests:
        return None
    from exgate.scenarios.authoring.targets import looks_ours

    return RuleFile.from_parent(parent, path=file_path) if looks_ours(file_path) else None


class RuleFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from exgate.errors import InputError
        from exgate.scenarios.authoring.project import Project
        from exgate.scenarios.authoring.suite import Suite
        from exgate.symbolic.language.functions import load_plugins
        from exgate.symbolic.testing.cases import case_name

        root = self.config.rootpath
        plugins = [root / name if name.endswith(".py") else name for name in self.config.getini("exgate_plugins")]
        try:
            project = Project([self.path], load_plugins(plugins))
            file = next(iter(project.files.values()))
            project.load(file).sound()
        except InputError as error:
            raise self.CollectError(str(error)) from None
        suite = Suite(project)
        for node in file.items("tests"):
            yield RuleTest.from_parent(self, name=case_name(node), suite=suite, file=file, node=node)


class RuleTest(pytest.Item):
    def __init__(self, *, suite: Suite, file: File, node: Node, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._suite, self._file, self._node = suite, file, node

    def runtest(self) -> None:
        if (result := self._suite.run_test(self._file, self._node)).failures:
            pytest.fail(result.account, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._node.line, self.name
