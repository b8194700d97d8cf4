"""What `check` and `test` share. An author waits for them after each edit, so they start without Typer."""

from argparse import ArgumentParser, HelpFormatter
from functools import partial

HELP_WIDTH = 78  # to ask the terminal, argparse would load `shutil` and three compressors


def parser_for(command: str, summary: str) -> ArgumentParser:
    layout = partial(HelpFormatter, width=HELP_WIDTH)
    parser = ArgumentParser(f"exgate rules {command}", description=summary, allow_abbrev=False, formatter_class=layout)
    paths = "rule files, scenarios, folders or libraries; by default, this folder"
    parser.add_argument("targets", nargs="*", default=["."], metavar="PATH", help=paths)
    plugins = "a Python file or module whose functions rules may call"
    parser.add_argument("--plugin", action="append", default=[], metavar="FILE.py", help=plugins)
    parser.add_argument("--json", action="store_true", help="write only JSON to standard output")
    return parser
