"""What `check` and `test` share. An author waits for them after each edit, so they start without Typer."""

import atexit
import gc
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager


def parser_for(command: str, summary: str) -> ArgumentParser:
    parser = ArgumentParser(f"exgate rules {command}", description=summary, allow_abbrev=False)
    paths = "rule files, scenarios, folders or libraries; by default, this folder"
    parser.add_argument("targets", nargs="*", default=["."], metavar="PATH", help=paths)
    plugins = "a Python file or module whose functions rules may call"
    parser.add_argument("--plugin", action="append", default=[], metavar="FILE.py", help=plugins)
    parser.add_argument("--json", action="store_true", help="write only JSON to standard output")
    return parser


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Nearly all that a program is made of stays in use, so looking for garbage in it wastes a fifth of the time."""
    usual = gc.get_threshold()
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
