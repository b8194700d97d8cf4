"""A rule that acts: its waiting matches, and the generated function that fires them.

A waiting match is only the ids of its rows. Nothing is done when it stops holding; it is checked when its turn comes.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from exgate.symbolic.compiler.clauses import ActingClause, Check, Literal, Scan, identities, names_in
from exgate.symbolic.compiler.independence import adds_independently, removes_independently
from exgate.symbolic.compiler.planning import plan
from exgate.symbolic.engine.derivation import DerivedTable
from exgate.symbolic.engine.events import FIRED, WIDTH, Entry, Fired
from exgate.symbolic.engine.facts import Row
from exgate.symbolic.engine.failures import RuleError, only_derived
from exgate.symbolic.engine.joins import JoinWriter, compile_search
from exgate.symbolic.engine.sinks import Sink
from exgate.symbolic.engine.tables import Table
from exgate.symbolic.engine.writer import Writer, key_of, tuple_of
from exgate.symbolic.language import program as ir
from exgate.symbolic.language.expressions import CLOCK
from exgate.symbolic.language.terms import Operation, Term, Variable, is_partial, variables_of
from exgate.symbolic.language.types import FACT, HIDDEN

if TYPE_CHECKING:
    from exgate.symbolic.engine.network import Network

MANY = 8  # waiting matches that are worth firing together


class ActingRule:
    """`agenda` is the heap of ranks that the rule joins while it has waiting matches."""

    def __init__(self, clause: ActingClause, network: Network, agenda: list[int], rank: int) -> None:
        self.clause = clause
        self.rule, self.body, _ = clause
        self.network = network
        self.agenda = agenda
        self.rank = rank
        self.is_timer = self.rule.name.startswith(HIDDEN)
        self.name = self.rule.doc if self.is_timer else self.rule.name  # a timer speaks for the rule it serves
        self.identities = identities(self.body)
        self.waiting: list[Any] = []
        self.is_queued = False
        self.swept_to = 0  # matches that the last sweep left
        self.fire: Callable[[int], int] = self._first_fire
        self.sink = Sink(
            "acting", self.identities, self._match, self._write_waiting, self.waiting, self.clear, self.compile
        )

    def _match(self, code: JoinWriter) -> list[str]:
        return [key_of(map(code.local, self.identities))]

    def _write_waiting(self, code: Writer, match: str) -> None:
        code.write(f"waiting = {code.hold_aside(self.waiting)}")
        with code.block("if not waiting:"):
            code.write(f"rule = {code.hold_aside(self)}")
            code.write("if not rule.is_queued: rule.is_queued = True; heappush(rule.agenda, rule.rank)")
        code.write(f"heappush(waiting, {match})")

    def _first_fire(self, most: int) -> int:
        self.compile()
        return self.fire(most)

    def outdate(self) -> None:
        self.fire = self._first_fire
        vars(self).pop("_fire_each", None)

    def compile(self) -> None:
        if self.fire == self._first_fire:
            self.fire = self.network.timed(self.name, self.write().build())

    @cached_property
    def scans(self) -> list[Scan]:
        return [literal for literal in self.body if isinstance(literal, Scan)]

    @cached_property
    def computed(self) -> list[str]:
        """The variables that no row holds."""
        in_rows = {name for scan in self.scans for name in scan.outputs}
        return [name for name in names_in(self.body) if name not in in_rows and not name.startswith(HIDDEN)]

    @cached_property
    def fact_names(self) -> set[str]:
        return {name for name, variable in ir.bound_by(self.rule.when).items() if variable.type is FACT}

    def event(self, entry: Entry) -> Fired:
        is_long = len(self.scans) + len(self.computed) >= WIDTH
        return self._fired((*entry[1:-1], *entry[-1]) if is_long else entry[1:])

    def _entry(self, parts: list[str]) -> str:
        """The source of a journal entry. Its last item holds all the parts that have no place of their own."""
        if len(parts) >= WIDTH:
            parts = [*parts[: WIDTH - 2], tuple_of(parts[WIDTH - 2 :])]
        return tuple_of(["rule", *parts, *["None"] * (WIDTH - 1 - len(parts))])

    def _fired(self, parts: tuple[Any, ...]) -> Fired:
        """`parts` are a row for each scan, and the computed values."""
        rows = dict(zip(self.scans, parts, strict=False))
        values = {
            term.name: row[column]
            for scan, row in rows.items()
            for column, term in scan.columns.items()
            if isinstance(term, Variable)
        } | dict(zip(self.computed, parts[len(rows) :], strict=False))
        tables = self.network.tables
        facts = [tables[scan.source].fact_class._of(row) for scan, row in rows.items() if scan.source[0] != HIDDEN]
        bindings = {name: value for name, value in values.items() if name[0] != HIDDEN and name not in self.fact_names}
        return Fired(self.rule.name, tuple(facts), bindings)

    @cached_property
    def _check(self) -> Callable[..., list[tuple[Any, ...]]]:
        steps = plan(self.body, self.identities)
        return compile_search(self.network, self.name, self.body, steps, self.identities, self.computed)

    def _ids(self, match: Any) -> tuple[int, ...]:
        return (match,) if len(self.identities) == 1 else match

    def describe(self, match: Any) -> Fired:
        """A waiting match that holds."""
        ids = dict(zip(self.identities, self._ids(match), strict=True))
        rows = [self.network.tables[scan.source].by_id[ids[scan.identity]] for scan in self.scans]
        return self._fired((*rows, *self._check(*ids.values())[0]))

    def sweep(self) -> None:
        """Drop the waiting matches that no longer hold. Memory must be settled."""
        self.waiting[:] = [match for match in sorted(set(self.waiting)) if self._check(*self._ids(match))]
        self.swept_to = len(self.waiting)

    def all_matches(self) -> list[Any]:
        found = compile_search(self.network, self.name, self.body, plan(self.body, []), [], self.identities)()
        return [match[0] if len(match) == 1 else match for match in found]

    def _failure(self, part: Term | ir.Action, error: Exception, entry: Entry) -> RuleError:
        return RuleError(self.name, error, self.event(entry).bindings, part.where)

    def _join_writer(self, signature: str) -> JoinWriter:
        code = JoinWriter(signature, self.network, self.name, self.body, [*self.identities, *self.computed, *self.read])
        code.names["rule"] = self
        return code

    def _writer(self, signature: str) -> JoinWriter:
        network = self.network
        code = self._join_writer(signature)
        code.names |= {"waiting": self.waiting, "agenda": self.agenda, "rank": self.rank}
        code.names |= {"work": network.work, "steps": network.steps, "log": network.journal.log}
        code.names |= {"network": network, "clock": network.clock, "cause": (FIRED, self.name)}
        code.skip = "continue"
        code.write("fired = 0")
        return code

    @cached_property
    def read(self) -> list[str]:
        terms = [term for action in self.rule.then for term in ir.terms_of(action)]
        return [variable.name for term in terms for variable in variables_of(term)]

    def _write_check(self, code: JoinWriter) -> None:
        """Go on only if `match` still holds."""
        if self.network.quick_start:  # apart, so that rules with actions of one shape share the rest
            names = [name for name in dict.fromkeys(self.read) if name != CLOCK]
            self._write_join(check := self._join_writer("check(match)"))
            check.write(f"return {', '.join(['entry', *map(check.local, names)])},")
            code.write(f"found = {code.hold(check.build(), 'check')}(match)", "if not found: continue")
            code.write(f"{tuple_of(['entry', *map(code.local, names)])} = found")
        else:
            self._write_join(code)
        if CLOCK in self.read:
            code.write(f"{code.local(CLOCK)} = clock.tick")

    def _write_join(self, code: JoinWriter) -> None:
        code.write(f"{', '.join(map(code.local, self.identities)) or '()'} = match")
        code.bound.update(self.identities)
        fixed = [scan for scan in self.scans if not self.network.tables[scan.source].can_change]
        for scan in fixed:
            code.refetch(scan)
        rest = [part for part in self.body if part not in fixed and not _still_holds(part, code.bound)]
        code.join(plan(rest, code.bound))
        rows = [code.rows[scan] for scan in self.scans]
        code.write(f"entry = {self._entry([*rows, *map(code.local, self.computed)])}")

    def _write_count(self, code: JoinWriter) -> None:
        code.write("fired += 1")
        if self.network.profiler and not self.is_timer:
            code.write(f"{code.hold(self.network.profiler.rule(self.name), 'tally')}.firings += 1")

    def write(self) -> JoinWriter:
        """`fire(most)` fires waiting matches until a rule that goes first has one, and returns how many fired."""
        code, actions = self._writer("fire(most)"), _merged(self.rule.then)
        with code.block("while waiting:"):
            if not self.is_timer:
                if not removes_independently(self.network.lowered, self.clause):
                    code.write("if work:", "    while work: steps[heappop(work)]()", "    if not waiting: break")
                code.write("if fired == most or (agenda and agenda[0] < rank): break")
                if adds_independently(self.network.lowered, self.clause):
                    code.write(f"if len(waiting) > {MANY} and not rule.target.joins_itself:")
                    code.write("    fired += rule.fire_together(most - fired)", "    continue")
            code.write("match = heappop(waiting)", "while waiting and waiting[0] == match: heappop(waiting)")
            self._write_check(code)
            # Everything that can fail comes first, so that a failure leaves memory as it was.
            lines = [line for action in actions for line in self._prepare(action, code)]
            code.write(*([] if self.is_timer else ["log(entry)"]), *lines)
            self._write_count(code)
            if any(isinstance(action, ir.Focus | ir.Halt) for action in actions):
                code.write("break")
        code.write("return fired")
        return code

    def fire_together(self, most: int) -> int:
        """Fire a run of matches, and only then pass on the facts that they added."""
        self.waiting.sort()
        end = bisect_right(self.waiting, self.waiting[min(most, len(self.waiting)) - 1])
        matches, table = iter(self.waiting[:end]), self.target
        del self.waiting[:end]
        added: list[Row] = []
        try:
            return int(self._fire_each(matches, added))
        except RuleError:
            self.waiting += matches
            self.waiting.sort()
            raise
        finally:
            self.network.clock.last_id += len(added)
            if added:
                table.store((), added)
                self.network.settle_strata()  # so that matches which the new facts block are never listed
                table.announce(added)

    @property
    def target(self) -> Table:
        return self.network.tables[self.rule.then[0].type]  # type: ignore[union-attr]

    @cached_property
    def _fire_each(self) -> Callable[..., Any]:
        code, table = self._writer("fire_each(matches, added)"), self.target
        code.names |= {"table": table, "by_values": table.by_values, "deadlines": table.deadlines}
        code.write("identity = clock.last_id + 1", "previous = None")
        with code.block("for match in matches:"):
            code.write("if match == previous: continue", "previous = match")
            self._write_check(code)
            adds = [action for action in self.rule.then if isinstance(action, ir.Add)]
            facts = [tuple_of([self._compute(term, code) for term in action.slots.values()]) for action in adds]
            code.write("log(entry)")
            for values in facts:
                code.write(
                    f"values = {values}", "row = (identity,) + values", "known = by_values.setdefault(values, row)"
                )
                code.write("if known is row: identity += 1; added.append(row); log((table, None, row, cause))")
                code.write("elif deadlines: deadlines.pop(known[0], None)")
            self._write_count(code)
        code.write("return fired")
        return code.build()

    def _compute(self, term: Term, code: JoinWriter) -> str:
        if not isinstance(term, Operation):
            return code.value(term)
        name = f"result{len(code.lines)}"
        code.write("try:", f"    {name} = {code.value(term)}", "except Exception as error:")
        code.write(f"    raise rule._failure({code.hold_aside(term)}, error, entry) from error")
        return name

    def _prepare(self, action: ir.Action, code: JoinWriter) -> list[str]:
        """Write what computes an action's values, and return the lines that carry it out."""
        if isinstance(action, ir.Halt):
            return ["network.is_halted = True"]
        if isinstance(action, ir.Focus):
            return [f"network.focus({code.hold(action.modules, 'modules')})"]
        table = self.network.tables[action.type]
        name = code.hold(table, "table")
        if isinstance(action, ir.Add | ir.Derive):
            add = f"call({tuple_of([self._compute(term, code) for term in action.slots.values()])}, cause)"
            if isinstance(action, ir.Add) and action.lifetime:
                amount = self._compute(action.lifetime.amount, code)
                return [f"call = {name}.add", f"clock.expire({name}, {add}[0], {action.lifetime.unit!r}, {amount})"]
            return [f"call = {name}.add", add]
        fact = code.local(action.fact.name)
        if isinstance(table, DerivedTable):
            refusal = f"{code.hold_aside(action)}, {code.hold_aside(only_derived)}({name}, {fact})"
            code.write(f"if {fact} not in {name}.added: raise rule._failure({refusal}, entry)")
        if isinstance(action, ir.Remove):
            return [f"call = {name}.remove", f"call({fact}, cause)"]
        values = [
            self._compute(action.slots[slot], code) if slot in action.slots else f"old[{column}]"
            for column, slot in enumerate(table.type.slots, 1)
        ]
        return [f"old = {name}.by_id.get({fact})", f"if old is not None: {name}.change(old, {tuple_of(values)}, cause)"]

    def clear(self) -> None:
        self.waiting.clear()
        self.is_queued = False
        self.swept_to = 0


def _still_holds(literal: Literal, fixed: set[str]) -> bool:
    return isinstance(literal, Check) and fixed.issuperset(literal.inputs) and not is_partial(literal.term)


def _merged(actions: list[ir.Action]) -> list[ir.Action]:
    """Changes to one fact as one change, so that the fact cannot merge with another halfway."""
    merged: dict[Any, ir.Action] = {}
    for position, action in enumerate(actions):
        key = action.fact.name if isinstance(action, ir.Change) else position
        first = merged.setdefault(key, action)
        if isinstance(first, ir.Change) and isinstance(action, ir.Change):
            merged[key] = replace(first, slots=first.slots | action.slots)
    return list(merged.values())
