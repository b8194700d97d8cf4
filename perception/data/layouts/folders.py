"""[SPLIT/][CATEGORY/]CLASS/ folders."""

from __future__ import annotations

from pathlib import Path

from exgate.errors import InputError, Location
from exgate.perception.data.listing import Entry, Listing, split_named
from exgate.perception.data.pictures import walk_pictures
from exgate.perception.data.splits import PictureFile
from exgate.perception.data.tables import tidy

FORM = "Put the pictures in CLASS/ or CATEGORY/CLASS/ folders."
WRAPPERS = frozenset({"images", "pictures", "photos", "data"})


def read_folders(root: Path) -> Listing:
    found = dict(walk_pictures(root))
    names = {folder: _names(folder.relative_to(root)) for folder in found}
    filled = [folder for folder in found if found[folder] and names[folder]]
    if not filled:
        raise InputError(f"{'the pictures have no class' if any(found.values()) else 'found no pictures'}. {FORM}")
    if len(tops := {names[folder][0] for folder in filled}) == 1 and all(len(names[folder]) > 1 for folder in filled):
        top = tops.pop()
        if top.lower() in WRAPPERS or top == root.name or any(len(names[folder]) > 2 for folder in filled):
            names = {folder: parts[1:] if parts[:1] == (top,) else () for folder, parts in names.items()}
    depth = _common_depth(filled, names)
    is_split = any(_split(folder.relative_to(root)) for folder in filled)

    entries = []
    for folder in filled:
        split = _split(folder.relative_to(root))
        if is_split and split is None:
            raise InputError(
                "these pictures are in no split, while others are. Move them under train/ or test/.",
                Location(str(folder)),
            )
        entries += [Entry(PictureFile(path), names[folder][-1], split or "train") for path in found[folder]]
    # A folder with no pictures is an empty class, unless it holds other things, as `notes/` or a saved model does.
    empty = [
        folder
        for folder in found
        if len(names[folder]) == depth and not any(not path.name.startswith(".") for path in folder.iterdir())
    ]
    paths = [names[folder] for folder in filled + empty]
    listing = Listing.of(entries, [(p[0], p[1]) for p in paths if len(p) == 2], [parts[-1] for parts in paths])

    if loose := [path for folder in found if not names[folder] for path in found[folder]]:
        listing.notes.append(f"Passed over {len(loose)} picture(s) outside any class folder, such as {loose[0]}.")
    used = {*filled, *empty, *(parent for folder in filled for parent in folder.parents)}
    if idle := [folder for folder in found if len(names[folder]) == depth and folder not in used]:
        listing.notes.append(f"Passed over {len(idle)} folder(s) with files but no pictures, such as {idle[0]}.")
    return listing


def _names(relative: Path) -> tuple[str, ...]:
    return tuple(tidy(part) for part in relative.parts if not split_named(part))


def _split(relative: Path) -> str | None:
    return next(filter(None, map(split_named, relative.parts)), None)


def _common_depth(filled: list[Path], names: dict[Path, tuple[str, ...]]) -> int:
    shallow = min(filled, key=lambda folder: len(names[folder]))
    deep = max(filled, key=lambda folder: len(names[folder]))
    if len(names[shallow]) != len(names[deep]):
        raise InputError(f"pictures lie at different depths: in {shallow} and in {deep}. {FORM} Use one form for all.")
    if len(names[deep]) > 2:
        raise InputError(f"the pictures in {deep} lie too deep. {FORM}")
    return len(names[deep])
