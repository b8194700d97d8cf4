"""Finds the rule files and scenarios that an author means. It imports little, so that parsing can start early."""

from __future__ import annotations

import marshal
import os
import re
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice, tee
from pathlib import Path

from exgate.errors import InputError, Location
from exgate.scenarios.authoring.scenario_keys import TOP_KEYS
from exgate.scenarios.authoring.workers import meanwhile, usable_workers
from exgate.symbolic.language.document import PARSED_AHEAD, Token, read_text
from exgate.symbolic.language.sources import FILE_KEYS, SUFFIXES, library_file

_KEY = re.compile(r"""^["']?([\w-]+)\+?["']?\s*:""", re.MULTILINE)
_IN_OTHER_TOOLS = {"version", "name", "description", "extends", "rules", "language", "agent"}
_IN_HEIRS = set(TOP_KEYS) - _IN_OTHER_TOOLS
_NOT_OURS = {"node_modules", "site-packages", "__pycache__", "build", "dist", "runs"}
LONGEST_PARSED_AHEAD = 500_000  # characters
TOKENS_A_PIECE = 1_500


def looks_ours(path: Path) -> bool:
    """Whether a YAML file that no one named is a scenario or a rule file. It need not parse."""
    try:
        keys = set(_KEY.findall(read_text(path)))
    except InputError:
        return False
    if ("rules" in keys and keys & {"world", "perception"}) or ("extends" in keys and keys & _IN_HEIRS):
        return True
    return bool(keys & {"types", "rules", "include"}) and sum(map(_is_foreign, keys)) <= (len(keys) > 2)


def _is_foreign(key: str) -> bool:
    """Whether it is no key of a rule file, not even a misspelt one."""
    if key in FILE_KEYS:
        return False
    from difflib import get_close_matches

    return not get_close_matches(key, FILE_KEYS, cutoff=0.8)


def yaml_files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and name not in _NOT_OURS and not Path(parent, name, "pyvenv.cfg").exists()
        )
        yield from (Path(parent, name) for name in sorted(names) if re.fullmatch(r"[^.].*\.ya?ml", name, re.IGNORECASE))


def paths_of(target: str) -> list[Path]:
    path = Path(os.path.normpath(Path(target).expanduser()))
    if path.is_dir():
        if not (found := list(filter(looks_ours, yaml_files(path)))):
            raise InputError(
                "there is no rule file or scenario in this folder. `exgate new` makes some.", Location(target)
            )
        return found
    if path.exists() or target.lower().endswith(SUFFIXES):
        if path.exists() and not path.is_file():
            raise InputError("a pipe or a device can be read only once. Save the rules in a file.", Location(target))
        read_text(path)  # raises for a file that is missing or is not text
        return [path]
    from exgate.scenarios.files.finding import built_in_scenarios, find_scenario

    if target in built_in_scenarios():
        return [find_scenario(target)]
    try:
        return [library_file(target)]
    except InputError as error:
        raise InputError(f"no such file, folder or built-in scenario, and {error.message}", Location(target)) from None


@contextmanager
def parsing_ahead(targets: Iterable[str]) -> Iterator[None]:
    """Parses the files, and the built-in rules, on another core while the block imports the rest and reads them."""
    if usable_workers() == 1 or "exgate.symbolic.language.loader" in sys.modules or not (texts := _texts(targets)):
        yield
        return
    with meanwhile(lambda: _parse(texts)) as pieces:
        rest, *copies = tee(map(marshal.loads, pieces), len(texts) + 1)
        PARSED_AHEAD.update(zip(texts, map(_tokens, range(len(texts)), copies), strict=True))
        try:
            yield
        finally:
            deque(rest, 0)  # the copies keep what is read later


def _texts(targets: Iterable[str]) -> list[str]:
    """Empty if one cannot be read. That error is met again, and told, when the project is."""
    plain = [target for target in targets if Path(target).exists()]  # to find a built-in takes more imports
    try:
        paths = [*(path for target in plain for path in paths_of(target)), *library_file("agent").parent.glob("*.yaml")]
        return [text for text in map(read_text, paths) if len(text) <= LONGEST_PARSED_AHEAD]
    except InputError:
        return []


def _parse(texts: list[str]) -> Iterator[bytes]:
    """Each piece has a text's number and some of its tokens, and its last has none. Pickle takes five times as long."""
    from exgate.symbolic.language.parsing import tokens_of

    for number, tokens in enumerate(map(tokens_of, texts)):
        while piece := list(islice(tokens, TOKENS_A_PIECE)):
            yield marshal.dumps((number, piece))
        yield marshal.dumps((number, []))


def _tokens(wanted: int, pieces: Iterable[tuple[int, list[Token]]]) -> Iterator[Token]:
    for number, piece in pieces:
        if number == wanted:
            if not piece:
                return
            yield from piece
    raise EOFError
