"""How much one run may do, and the errors for rules that go past it."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from exgate.errors import RunError
from exgate.symbolic.engine.events import Fired

if TYPE_CHECKING:
    from exgate.symbolic.engine.network import Network
    from exgate.symbolic.engine.tables import Table

MAX_FIRINGS = 1_000_000
MAX_FIRINGS_ATTENDED = 100_000  # where an author waits, so that a loop is named within a second or two
MAX_FACTS = 2_000_000


def too_many(table: Table) -> RunError:
    network = table.network
    rules = dict.fromkeys(f"'{clause.rule}'" for clause in network.lowered.clauses if clause.target == table.type.name)
    what = f"facts of type {table.type.name}" if table.is_logged else "matches of a nested condition"
    blame = f" They are derived by {', '.join(rules)}: look for a missing bound." if rules else ""
    return RunError(f"there are over {network.max_facts:,} {what}, which is the limit.{blame}")


def check_sizes(network: Network) -> None:
    if network.clock.last_id > network.max_facts:
        for table in network.tables.values():
            if len(table.by_id) > network.max_facts:
                raise too_many(table)


def unsettled(network: Network, firings: int) -> RunError:
    latest = [event.rule for event in network.journal.latest() if isinstance(event, Fired)]
    rules = {rule.name: rule for rule in network.program.rules}
    often = Counter(latest[len(latest) // 2 :]).most_common()  # not the lead-in
    looping = [rules[name] for name, _ in often if name in rules]
    names = ", ".join(f"'{rule.name}' (line {rule.where.line})" for rule in looping)
    return RunError(
        f"the rules did not settle in {firings:,} firings. These keep firing: {names}. "
        "Add a condition that their own actions make false, or raise the limit.",
        looping[0].where if looping else None,
    )
