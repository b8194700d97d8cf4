"""The `exgate` command: picks the command's module and turns errors into exit statuses."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING

from exgate.collector import seldom_collecting
from exgate.commands.output import print_error
from exgate.errors import INTERRUPTED, ExgateError, InputError

if TYPE_CHECKING:
    import typer

QUICK = (["rules", "check"], ["rules", "test"])  # these read their own arguments: Typer takes as long as their work
COMMANDS = (
    *("run", "sweep", "report", "replay", "diff", "new", "rules", "why", "check", "schema"),
    *("fit", "guide", "eval", "see", "ros", "saliency", "caption", "ask", "paper"),
)


@seldom_collecting()
def build_app(first_argument: str = "") -> typer.Typer:
    """Only the named command's module is imported, which keeps start-up short."""
    import typer

    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback(help="Neuro-symbolic agents whose rules steer their eyes.")(lambda: None)
    for name in [first_argument] if first_argument in COMMANDS else COMMANDS:
        app.add_typer(import_module(f"exgate.commands.{name}").app)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Run one command and exit with its status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    atexit.register(gc.freeze)  # or Python would walk every library for garbage as it ends
    try:
        if arguments[:2] in QUICK:
            sys.exit(import_module(f"exgate.commands.rules.{arguments[1]}").main(arguments[2:]))
        build_app(*arguments[:1])(arguments, prog_name="exgate")
    except ExgateError as error:
        print_error(str(error))
        sys.exit(error.exit_status)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except OSError as error:
        print_error(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        sys.exit(InputError.exit_status)
