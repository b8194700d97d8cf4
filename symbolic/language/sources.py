"""Finds the text of rule files and libraries, and keeps it so that a program can be read again without them."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from exgate.errors import InputError, Location, suggest
from exgate.symbolic.language.document import Document, read_text

ENTRY_POINTS = "exgate.rules"
_OWN_PACKAGES = Path(__file__).parent.parent.parent
SUFFIXES = (".yaml", ".yml", ".json")
FILE_KEYS = ("version", "include", "parameters", "module", "types", "facts", "rules", "queries", "tests")

Source = str | Path | Mapping[str, Any] | Document


_PARSED: WeakValueDictionary[tuple[str, str], Document] = WeakValueDictionary()


def shared_document(text: str, name: str) -> Document:
    """Programs that are in use together parse a file that they share once."""
    if (document := _PARSED.get((name, text))) is None:
        document = _PARSED[name, text] = Document(text, name)
    return document


def included_path(reference: str, includer: str) -> Path:
    if reference.lower().endswith(SUFFIXES):
        return Path(os.path.normpath(Path(includer).parent / reference.replace("\\", "/")))
    return library_file(reference)


@cache
def _libraries() -> dict[str, str]:
    from importlib.metadata import entry_points

    return {point.name: point.value for point in entry_points(group=ENTRY_POINTS)}


def _published(library: str) -> Path:
    if library not in _libraries():
        hint = suggest(library, _libraries())
        raise InputError(f"there is no rule library '{library}'.{hint} A file's name must end in .yaml.")
    spec = find_spec(_libraries()[library])
    if spec is None or not spec.submodule_search_locations:
        raise InputError(f"the rule library '{library}' names {_libraries()[library]}, which is not a package.")
    return Path(spec.submodule_search_locations[0])


def library_file(name: str) -> Path:
    library, _, part = name.partition("/")
    folder = _OWN_PACKAGES / library / "rules"
    if not (library.isidentifier() and folder.is_dir()):  # exgate's own need no search of all installed packages
        folder = _published(library)
    if (path := folder / f"{part or library}.yaml").parent == folder and path.is_file():
        return path
    known = [f"{library}/{path.stem}" for path in folder.glob("*.yaml")]
    raise InputError(f"there is no rule library '{name}'.{suggest(name, known)}")


def _as_yaml(data: Mapping[str, Any]) -> str:
    import yaml

    class Dumper(yaml.CSafeDumper):
        pass

    Dumper.add_representer(tuple, Dumper.represent_list)
    try:
        return yaml.dump(dict(data), Dumper=Dumper, sort_keys=False, default_flow_style=None, width=200)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"rules must be plain data: {error.args[0]}: {error.args[-1]!r}.") from None


class Sources:
    """The documents of one program. `archive` holds their texts, and which one each include led to."""

    def __init__(self, archive: dict[str, Any] | None = None) -> None:
        self.archive: dict[str, Any] = archive or {"version": 1, "roots": [], "texts": {}, "includes": {}}
        self._reads_files = archive is None  # an archive may come in another's trace
        self.documents: dict[str, Document] = {}
        self._names: dict[str, str] = {}

    def add_root(self, source: Source) -> None:
        if isinstance(source, Mapping):
            count = len(self.archive["roots"])
            source = Document(_as_yaml(source), f"<data {count + 1}>" if count else "<data>")
        if isinstance(source, Document):
            name = source.name
            self.documents[name], self.archive["texts"][name] = source, source.text
        elif isinstance(source, str) and "\n" in source:
            raise InputError("this is YAML text, not a path. Pass Document(text, name) for text.")
        else:
            is_path = isinstance(source, Path) or source.lower().endswith(SUFFIXES) or Path(source).is_file()
            name = self._fetch(Path(source) if is_path else library_file(str(source)))
        self.archive["roots"].append(name)

    def document(self, name: str) -> Document:
        if name not in self.documents:
            self.documents[name] = shared_document(self.archive["texts"][name], name)
        return self.documents[name]

    def included(self, reference: str, where: Location) -> Document:
        """The document that an include names."""
        known = self.archive["includes"].setdefault(where.file, {})
        if reference not in known:
            if not self._reads_files:
                raise InputError(f"these stored rules are damaged: they lack {reference}.", where)
            if "\0" in reference:
                raise InputError("a file's name cannot hold a NUL character.", where)
            try:
                known[reference] = self._fetch(included_path(reference, where.file))
            except InputError as error:
                if error.where and error.where.line:
                    raise
                raise InputError(f"{reference}: {error.message}" if error.where else error.message, where) from None
        return self.document(known[reference])

    def _fetch(self, path: Path) -> str:
        name = self._names.setdefault(os.path.realpath(path), str(path))
        if name not in self.archive["texts"]:
            self.archive["texts"][name] = read_text(path)
        return name
