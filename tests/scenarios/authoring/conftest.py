import shutil
from pathlib import Path
from textwrap import dedent

import pytest

ROOT = Path(__file__).parents[3]


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file in the working folder. Its first line is line 1."""
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(dedent(text).lstrip("\n"), encoding="utf-8")

    return write


@pytest.fixture
def survey(tmp_path, monkeypatch):
    """A copy of the example mission, as the working folder."""
    shutil.copytree(ROOT / "docs/examples/survey", tmp_path / "survey", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.chdir(tmp_path / "survey")
