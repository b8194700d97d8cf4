"""Fills in the XML templates of this folder. Users' text stays text."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template


@cache
def template(name: str) -> Template:
    return Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=_writable,
    ).get_template(name)


def _writable(value: object) -> object:
    """XML cannot hold control characters, even escaped."""
    if isinstance(value, float):
        return f"{value:.1f}"
    if isinstance(value, str) and not value.isprintable():
        return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in value)
    return value
