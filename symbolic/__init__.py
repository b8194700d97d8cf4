"""The rule language, its engine and its explanations. Names load on first use, so that tools start quickly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from exgate.symbolic.engine.engine import Engine, RunResult
    from exgate.symbolic.engine.events import Changed, Event, Fired, Ticked, event_from_json
    from exgate.symbolic.engine.facts import Fact
    from exgate.symbolic.engine.failures import RuleError
    from exgate.symbolic.language.document import Document
    from exgate.symbolic.language.functions import load_plugins
    from exgate.symbolic.language.loader import load_archive, load_rules
    from exgate.symbolic.language.program import Program

__all__ = [
    "Changed", "Document", "Engine", "Event", "Fact", "Fired", "Program", "RuleError", "RunResult", "Ticked",
    "event_from_json", "load_archive", "load_plugins", "load_rules",
]  # fmt: skip

_MODULES = (
    "language.document", "language.program", "language.functions", "language.loader",
    "engine.events", "engine.failures", "engine.engine",
)  # fmt: skip


def __getattr__(name: str) -> Any:
    if name in __all__:
        for path in _MODULES:
            if hasattr(module := import_module(f"{__name__}.{path}"), name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
