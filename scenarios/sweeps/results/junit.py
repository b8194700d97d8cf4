"""`junit.xml`: a suite for each variant, and a case for each run."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from exgate.scenarios.sweeps.folder import writing
from exgate.scenarios.sweeps.plan import Row
from exgate.scenarios.sweeps.results.markup import template
from exgate.scenarios.sweeps.results.summary import causes


def write_junit(
    path: Path, summary: Mapping[str, Any], rows_of: Callable[[int], Iterable[Row]], command: Callable[[Row], str]
) -> None:
    with writing(path) as file:
        for part in template("junit.xml.jinja").generate(
            summary=summary, rows_of=rows_of, causes=causes, command=command
        ):
            file.write(part)
