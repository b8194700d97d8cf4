"""Reads the texts of `--vary`."""

from collections.abc import Iterable, Iterator

from exgate.errors import InputError


def read_varied(options: Iterable[str]) -> dict[str, list[str]]:
    """From `KEY=A,B` texts. A comma inside brackets or quotes belongs to its value."""
    varied: dict[str, list[str]] = {}
    for option in options:
        key, _, listed = option.partition("=")
        values = [value.strip() for value in _split(listed)]
        if not key.strip() or not all(values):
            raise InputError(f"write --vary KEY=A,B, such as world.clutter=0.2,0.8, not '{option}'.")
        varied.setdefault(key.strip(), []).extend(values)
    return varied


def _split(text: str) -> Iterator[str]:
    start, depth, quote = 0, 0, ""
    for index, character in enumerate(text):
        if quote:
            quote = "" if character == quote else quote
        elif character in "'\"" and (depth or not text[start:index].strip()):
            quote = character
        elif character == "," and not depth:
            yield text[start:index]
            start = index + 1
        else:
            depth += (character in "[{") - (character in "]}")
    yield text[start:]
