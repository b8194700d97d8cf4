"""The inspection report: one page that needs no other file, with each photograph beside its notes."""

import base64
import io
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from exgate.atomic import replacing
from exgate.perception.data.pictures import read_picture

PAGE_FILE = "inspection.html"
THUMBNAIL = (320, 320)
HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Inspection report</title>
<style>
  :root { color-scheme: light dark }
  body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
  section { display: flex; flex-wrap: wrap; gap: 1.5rem; align-items: start; }
  section { padding: 1rem 0; border-top: 1px solid #888 }
  section img { width: 320px } section div { flex: 1 1 20rem } h2 { font-size: 1rem; margin: 0 }
</style>
<h1>Inspection report</h1>
<p>An agent wrote these notes with the help of small models. Check them against the photographs.</p>
"""


class Exhibit(NamedTuple):
    place: str
    photograph: Path
    notes: Sequence[str]


def write_page(path: Path, exhibits: Sequence[Exhibit]) -> None:
    with replacing(path) as file:
        file.write((HEAD + "".join(map(_section, exhibits))).encode(errors="replace"))


def _section(exhibit: Exhibit) -> str:
    image = Image.fromarray(read_picture(exhibit.photograph))
    image.thumbnail(THUMBNAIL)
    image.save(content := io.BytesIO(), "JPEG", quality=85)
    name, source = escape(exhibit.photograph.name), base64.b64encode(content.getvalue()).decode()
    notes = "".join(f"<li>{escape(note)}</li>" for note in exhibit.notes or ["Nothing was reported."])
    return (
        f'<section><img alt="{name}" src="data:image/jpeg;base64,{source}">'
        f"<div><h2>{exhibit.place}: {name}</h2><ul>{notes}</ul></div></section>\n"
    )
