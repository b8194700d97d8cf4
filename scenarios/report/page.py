"""Joins the files of `web/` and the data into one HTML file, and writes it."""

import base64
import gzip
import hashlib
import html
import io
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from string import Template

from exgate.agent.trace.records import Record
from exgate.atomic import replacing
from exgate.errors import InputError, Location

WEB = Path(__file__).parent / "web"
MARK = b'<meta name="generator" content="exgate report">'
SLICE = 100  # items
STYLES = ("theme", "layout", "controls", "timeline", "pictures", "lists", "sweep")
SCRIPTS = (
    *("dom", "colours", "data", "run", "timeline", "map", "camera", "gates", "decisions", "memory", "why"),
    *("heading", "player", "sweep", "main"),
)
"""They become one module, in this order."""


def render(title: str, views: Sequence[Record]) -> str:
    """The page opens on the first view, and unpacks each when it is first shown.

    Users' text is only in the packed data and the escaped title. The page's policy lets it run no other script and
    fetch nothing.
    """
    script = "\n".join(_read(f"scripts/{name}.js") for name in SCRIPTS)
    return Template(_read("page.html")).substitute(
        title=html.escape(title),
        style="\n".join(_read(f"styles/{name}.css") for name in STYLES),
        views="\n".join(f'<script type="text/plain" class="view">{_packed(view)}</script>' for view in views),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def check_target(path: Path) -> None:
    """Only an earlier report is replaced."""
    if path.is_dir():
        raise InputError("this is a folder. Give a file name, such as report.html.", Location(str(path)))
    if path.exists():
        with path.open("rb") as file:
            if MARK not in file.read(1000):
                raise InputError("this is not a report, so it is left alone. Give --out.", Location(str(path)))


def save(page: str, path: Path) -> None:
    check_target(path)
    with replacing(path) as file:
        file.write(page.encode("utf-8", "replace"))


def _read(name: str) -> str:
    return (WEB / name).read_text(encoding="utf-8")


def _packed(view: Record) -> str:
    with gzip.GzipFile(fileobj=(packed := io.BytesIO()), mode="wb", compresslevel=5, mtime=0) as file:
        file.writelines(piece.encode() for piece in _pieces(view))
    return base64.b64encode(packed.getvalue()).decode()


def _pieces(view: Record) -> Iterator[str]:
    """Its JSON, with long lists in slices, since all of it at once would add a third to the peak of memory."""
    for number, (key, value) in enumerate(view.items()):
        yield f"{',' if number else '{'}{_json(key)}:"
        if isinstance(value, list) and len(value) > SLICE:
            for start in range(0, len(value), SLICE):
                yield ("," if start else "[") + _json(value[start : start + SLICE])[1:-1]
            yield "]"
        else:
            yield _json(value)
    yield "}"


def _json(value: object) -> str:
    try:
        return json.dumps(value, separators=(",", ":"), allow_nan=False, check_circular=False)
    except ValueError:  # a browser's JSON has no infinity
        return _json(json.loads(json.dumps(value), parse_constant=lambda _: None))
