"""Tells a model's files from damaged ones, since a graph with a spoilt weight would still run."""

from hashlib import file_digest
from pathlib import Path

from exgate.errors import InputError, Location
from exgate.perception.runtime.folder import CHECKSUMS_FILE

SUFFIXES = (".onnx", ".safetensors")


def write_checksums(folder: Path) -> None:
    """As `sha256sum` writes them."""
    lines = [f"{_digest(path)}  {path.name}\n" for path in sorted(folder.iterdir()) if path.suffix in SUFFIXES]
    (folder / CHECKSUMS_FILE).write_text("".join(lines), encoding="utf-8")


def verified(path: Path) -> Path:
    """A file that its folder does not list passes, and so does a missing one, which its reader names."""
    listing = path.with_name(CHECKSUMS_FILE)
    lines = listing.read_text("utf-8", "replace").splitlines() if listing.is_file() and path.is_file() else []
    if any(line[66:] == path.name and line[:64] != _digest(path) for line in lines):
        advice = f"Restore it, or if you changed it, remove its line from {CHECKSUMS_FILE}."
        raise InputError(f"this is not the file that was saved: it may be damaged. {advice}", Location(str(path)))
    return path


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
