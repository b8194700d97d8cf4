"""[CATEGORY/]CLASS/ folders, with or without a level of split folders."""

from __future__ import annotations

from pathlib import Path

from exgate.errors import InputError, Location
from exgate.perception.data.listing import Entry, Listing, split_named
from exgate.perception.data.pictures import is_hidden, walk_pictures
from exgate.perception.data.splits import PictureFile
from exgate.perception.data.tables import tidy

FORM = "Put the pictures in CLASS/ or CATEGORY/CLASS/ folders."
WRAPPERS = frozenset({"images", "pictures", "photos", "data"})


def read_folders(root: Path) -> Listing:
    found = dict(walk_pictures(root))
    parts = {folder: folder.relative_to(root).parts for folder in found}
    filled = [folder for folder in found if found[folder] and parts[folder]]
    level = _split_level({folder: parts[folder] for folder in filled})
    names = {folder: tuple(tidy(name) for at, name in enumerate(parts[folder]) if at != level) for folder in found}
    filled = [folder for folder in filled if names[folder]]
    if not filled:
        raise InputError(f"{'the pictures have no class' if any(found.values()) else 'found no pictures'}. {FORM}")
    if wrapper := _wrapper([names[folder] for folder in filled], root):
        names = {folder: path[1:] if path[:1] == (wrapper,) else () for folder, path in names.items()}
    depth = _common_depth({folder: len(names[folder]) for folder in filled})

    entries = []
    for folder in filled:
        split = None if level is None else split_named(parts[folder][level])
        entries += [Entry(PictureFile(path), names[folder][-1], split or "train") for path in found[folder]]
    # A folder with no pictures is an empty class, unless it holds other things, as `notes/` or a saved model does.
    used = {*filled, *(parent for folder in filled for parent in folder.parents)}
    unused = [folder for folder in found if len(names[folder]) == depth and folder not in used]
    idle = [folder for folder in unused if not all(is_hidden(path.name) for path in folder.iterdir())]
    paths = [names[folder] for folder in filled + unused if folder not in idle]
    listing = Listing.of(entries, [(path[0], path[1]) for path in paths if depth == 2], [path[-1] for path in paths])

    if loose := [path for folder in found if not names[folder] for path in found[folder]]:
        listing.notes.append(f"Passed over {len(loose)} picture(s) outside any class folder, such as {loose[0]}.")
    if idle:
        listing.notes.append(f"Passed over {len(idle)} folder(s) with files but no pictures, such as {idle[0]}.")
    return listing


def _split_level(parts: dict[Path, tuple[str, ...]]) -> int | None:
    """The level at which every folder is named for a split. A `train` among `car` and `ship` is a class."""
    for level in range(max(map(len, parts.values()), default=0)):
        splits = {folder: split_named(path[level]) if level < len(path) else None for folder, path in parts.items()}
        if all(splits.values()):
            return level
        if len(set(splits.values()) - {None}) > 1:
            raise InputError(
                "these pictures are in no split, while others are. Move them under train/ or test/.",
                Location(str(next(folder for folder, split in splits.items() if split is None))),
            )
    return None


def _wrapper(names: list[tuple[str, ...]], root: Path) -> str | None:
    """The one folder that holds everything, as unzipping leaves it, unless it may be a category."""
    top = names[0][0]
    if any(len(path) < 2 or path[0] != top for path in names):
        return None
    return top if top.lower() in WRAPPERS or top == root.name or all(len(path) > 2 for path in names) else None


def _common_depth(depths: dict[Path, int]) -> int:
    shallow, deep = min(depths, key=depths.__getitem__), max(depths, key=depths.__getitem__)
    if depths[shallow] != depths[deep]:
        raise InputError(f"pictures lie at different depths: in {shallow} and in {deep}. {FORM} Use one form for all.")
    if depths[deep] > 2:
        raise InputError(f"the pictures in {deep} lie too deep. {FORM}")
    return depths[deep]
