"""What a run of tests found, as data, JSON and JUnit XML."""

from __future__ import annotations

import re
from itertools import groupby
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from exgate.errors import ExgateError, Location
from exgate.symbolic.testing.reach import Reach

if TYPE_CHECKING:
    from exgate.symbolic.explain.reasons import Reason

_NOT_XML = "[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"


class Failure(NamedTuple):
    message: str
    where: Location | None
    reason: Reason | None = None

    def __str__(self) -> str:
        lines = str(self.reason).splitlines() if self.reason else []
        return "\n".join([str(ExgateError(self.message, self.where)), *(f"  {line}" for line in lines)])


class Result(NamedTuple):
    """`error` is for a test that could not be read, or whose rules did not load or broke."""

    name: str
    where: Location
    status: Literal["passed", "failed", "error"]
    failures: tuple[Failure, ...] = ()
    seconds: float = 0.0
    is_remembered: bool = False

    @property
    def account(self) -> str:
        return "\n".join(map(str, self.failures))

    def to_json(self) -> dict[str, Any]:
        failures = [
            {"message": one.message, **place_to_json(one.where), "reason": one.reason and one.reason.to_json()}
            for one in self.failures
        ]
        return {"name": self.name, **place_to_json(self.where), "status": self.status, "failures": failures}


def place_to_json(where: Location | None) -> dict[str, Any]:
    return {"file": where.file, "line": where.line, "column": where.column} if where else {}


class Report(NamedTuple):
    results: list[Result]
    coverage: Reach

    @property
    def passed(self) -> bool:
        return all(result.status == "passed" for result in self.results)

    def to_json(self) -> dict[str, Any]:
        gaps = [
            {"rule": gap.rule, "condition": gap.condition, **place_to_json(gap.where)} for gap in self.coverage.gaps()
        ]
        tallies = {"rules": self.coverage.rules._asdict(), "conditions": self.coverage.conditions._asdict()}
        tests = [result.to_json() for result in self.results]
        return {"passed": self.passed, "tests": tests, "coverage": {**tallies, "gaps": gaps}}

    def to_junit(self) -> bytes:
        """A suite for each file."""
        from xml.etree import ElementTree

        def text(value: object) -> str:
            return re.sub(_NOT_XML, lambda found: ascii(found[0])[1:-1], str(value))

        def add(parent: ElementTree.Element, tag: str, **attributes: object) -> ElementTree.Element:
            return ElementTree.SubElement(parent, tag, {key: text(value) for key, value in attributes.items()})

        root = ElementTree.Element("testsuites", name="exgate rules")
        for file, group in groupby(self.results, lambda result: result.where.file):
            results = list(group)
            statuses, seconds = [result.status for result in results], sum(result.seconds for result in results)
            counts = {"tests": len(results), "failures": statuses.count("failed"), "errors": statuses.count("error")}
            suite = add(root, "testsuite", name=file, **counts, skipped=0, time=f"{seconds:.3f}")
            for result in results:
                place = {"classname": file, "file": file, "line": result.where.line}
                case = add(suite, "testcase", name=result.name, **place, time=f"{result.seconds:.3f}")
                if result.failures:
                    tag = "failure" if result.status == "failed" else "error"
                    add(case, tag, message=result.failures[0].message).text = text(result.account)
        ElementTree.indent(root)
        return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))
