"""The rule language, its engine and its explanations. Names load on first use, so that tools start quickly."""

from typing import TYPE_CHECKING

from exgate.lazy import on_first_use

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

_HOMES = {
    "Changed": "engine.events",
    "Document": "language.document",
    "Engine": "engine.engine",
    "Event": "engine.events",
    "Fact": "engine.facts",
    "Fired": "engine.events",
    "Program": "language.program",
    "RuleError": "engine.failures",
    "RunResult": "engine.engine",
    "Ticked": "engine.events",
    "event_from_json": "engine.events",
    "load_archive": "language.loader",
    "load_plugins": "language.functions",
    "load_rules": "language.loader",
}

__getattr__ = on_first_use(__name__, _HOMES)
