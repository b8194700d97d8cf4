"""The debugger's prompt. Each `do_` method is a command, and returns True to let the run move."""

from __future__ import annotations

import signal
import sys
from cmd import Cmd
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

from exgate.commands.output import print_text
from exgate.errors import ExgateError, InputError, suggest
from exgate.symbolic.debug.debugger import Debugger, Stop, Subject
from exgate.symbolic.engine.events import DERIVED, EXPIRED, Event, Fired, Ticked
from exgate.symbolic.explain.questions import Shape, read_question, read_typed_fact
from exgate.symbolic.explain.wording import say_fact, say_value
from exgate.symbolic.language.program import Program
from exgate.symbolic.language.spelling import counted

MOST_LINES = 30
MOST_ALIKE = 4  # changes in a row to facts of one type
SHORT = {
    "s": "step",
    "t": "tick",
    "c": "continue",
    "b": "back",
    "f": "facts",
    "a": "agenda",
    "q": "quit",
    "EOF": "quit",
}
REPEATED = ("step", "tick", "back", "continue")


class Prompt(Cmd):
    prompt = "(exgate) "

    def __init__(self, subject: Subject) -> None:
        super().__init__()
        self.debugger = Debugger(subject, self._pause)
        self._repeat = ""

    @property
    def program(self) -> Program:
        return self.debugger.engine.program

    def start(self) -> None:
        with suppress(ImportError):  # Windows has no readline
            import readline

            readline.set_completer_delims(" {,")
        print_text("Type `help` for the commands.")
        handler = signal.getsignal(signal.SIGINT)
        try:
            self.debugger.run()
        finally:
            signal.signal(signal.SIGINT, handler)

    def _pause(self, stop: Stop) -> None:
        self._show(stop.events)
        place = "at the end" if stop.point == "end" else f"after {counted(stop.firings, 'firing')}"
        print_text(f"[tick {stop.tick}, {place}]" + f" {stop.cause}" * bool(stop.cause))
        if not stop.cause.startswith("the run"):
            self._show_next()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        while True:
            try:
                self.cmdloop()
                break
            except KeyboardInterrupt:
                print_text()
        signal.signal(signal.SIGINT, lambda *_: self.debugger.interrupt())

    def _show(self, events: Sequence[Event]) -> None:
        lines = []
        for start, group in groupby(filter(None, map(self._say, events)), lambda line: line.partition(":")[0]):
            alike = list(group)
            lines += alike if len(alike) <= MOST_ALIKE or start[0] != " " else [f"{start}: {len(alike):,} facts"]
        hidden = len(lines) - MOST_LINES
        for line in [f"... {counted(hidden, 'earlier event')}"] * (hidden > 0) + lines[-MOST_LINES:]:
            print_text(line)

    def _show_next(self) -> None:
        for match in self.debugger.engine.agenda()[:1]:
            print_text(f"next: {_say_match(match)}")

    def _say(self, event: Event) -> str | None:
        if isinstance(event, Ticked):
            return f"tick {event.tick}"
        if isinstance(event, Fired):
            return f"fired {_say_match(event)}"
        fact = event.new or event.old
        if fact is None or fact._type not in self.program.types or fact._type == "tick":
            return None
        sign = "~" if event.old and event.new else "+" if event.new else "-"
        how = {DERIVED: f" (derived by {event.rule})" if event.rule else " (derived)", EXPIRED: " (expired)"}
        return f"  {sign} {say_fact(fact, self.program)}{how.get(event.cause, '')}"

    def onecmd(self, line: str) -> bool:
        if not sys.stdin.isatty() or line == "EOF":  # what a terminal would have echoed
            print_text("" if line == "EOF" else line)
        word, _, rest = (line.strip() or self._repeat).partition(" ")
        word = SHORT.get(word, word)
        self._repeat = f"{word} {rest}" if word in REPEATED else ""
        try:
            if word and word not in self._commands():
                raise InputError(f"there is no command '{word}'.{suggest(word, self._commands())}")
            return bool(word and getattr(self, f"do_{word}")(rest.strip()))
        except ExgateError as error:
            print_text(error)
            return False

    def _commands(self) -> list[str]:
        return [name.removeprefix("do_") for name in vars(Prompt) if name.startswith("do_")]

    def completedefault(self, *arguments: Any) -> list[str]:
        names = [*self.program.types, *(rule.name for rule in self.program.rules)]
        return [name for name in names if name.startswith(arguments[0])]

    def do_step(self, count: str) -> bool:
        """step [N]: fire the next rule, or N of them"""
        self.debugger.step(_number(count))
        return True

    def do_tick(self, count: str) -> bool:
        """tick [N]: run to the end of this tick, or of the Nth"""
        self.debugger.tick(_number(count))
        return True

    def do_continue(self, _: str) -> bool:
        """continue: run to a breakpoint or the end, for at most 1,000 ticks"""
        self.debugger.resume()
        return True

    def do_back(self, what: str) -> bool:
        """back [tick] [N]: undo a step or a tick, or N of them"""
        count = _number(what.replace("ticks", "").replace("tick", ""))
        self.debugger.back_ticks(count) if "tick" in what else self.debugger.back(count)
        return True

    def do_goto(self, tick: str) -> bool:
        """goto N: go to the end of tick N, forwards or back"""
        self.debugger.go_to(0 if tick == "0" else _number(tick or "nothing"))
        return True

    def do_break(self, target: str) -> None:
        """break [RULE | FACT]: stop before a rule fires, or when such a fact comes, changes or goes"""
        breakpoints = self.debugger.breakpoints
        if target:
            question = read_question(target, {}, self.program)
            breakpoints.append(question if isinstance(question, Shape) else question.name)
        print_text("\n".join(f"breakpoint {n}, {one}" for n, one in enumerate(breakpoints, 1)) or "no breakpoints")

    def do_delete(self, number: str) -> None:
        """delete [N]: delete a breakpoint, or all of them"""
        if not number:
            self.debugger.breakpoints.clear()
        elif _number(number) > len(self.debugger.breakpoints):
            raise InputError(f"there is no breakpoint {number}.")
        else:
            del self.debugger.breakpoints[_number(number) - 1]
        self.do_break("")

    def do_facts(self, pattern: str) -> None:
        """facts [FACT]: show memory, or the facts of a type or with some values"""
        engine, lines = self.debugger.engine, []
        shapes = [self._shape(pattern)] if pattern else [Shape(name, {}) for name in self.program.types]
        for kind, slots in shapes:
            facts = engine.facts(kind, **slots)
            if len(facts) > MOST_LINES // 3 and not pattern:
                lines.append(f"{kind}: {len(facts):,} facts, which `facts {kind}` lists")
            else:
                lines += [say_fact(fact, self.program) + " (derived)" * (not engine.is_added(fact)) for fact in facts]
        print_text("\n".join(lines) or "no facts")

    def _shape(self, text: str) -> Shape:
        return Shape(text, {}) if text in self.program.types else read_typed_fact(text, self.program, whole=False)

    def do_agenda(self, _: str) -> None:
        """agenda: show the matches that wait, in firing order"""
        matches, priorities = self.debugger.engine.agenda(), {rule.name: rule.priority for rule in self.program.rules}
        lines = [f"{priorities[match.rule]:>5} {_say_match(match)}" for match in matches[:MOST_LINES]]
        lines += [f"... and {len(matches) - MOST_LINES:,} more"] * (len(matches) > MOST_LINES)
        print_text("\n".join(lines) or "no rule waits")

    def do_why(self, question: str) -> None:
        """why [not] RULE | FACT: say why it fired or is there, or with `not`, why not in this tick"""
        explainer = self.debugger.explainer()
        subject = question.removeprefix("not ")
        print_text(explainer.why(subject) if subject == question else explainer.why_not(subject))

    def do_add(self, fact: str) -> None:
        """add FACT: add a fact, as in `add goal: {find: person}`"""
        self.debugger.add(read_typed_fact(fact, self.program, whole=True))
        self._show_edit()

    def do_remove(self, pattern: str) -> None:
        """remove FACT: remove the facts with these values"""
        self.debugger.remove(self._shape(pattern))
        self._show_edit()

    def do_reload(self, _: str) -> None:
        """reload: swap in the rules as they are now, and keep memory"""
        self.debugger.reload()
        print_text(f"reloaded {counted(len(self.program.rules), 'rule')}")
        self._show_edit()

    def _show_edit(self) -> None:
        self._show(self.debugger.new_events())
        self._show_next()

    def do_restart(self, _: str) -> bool:
        """restart: read the files again, and start over"""
        self.debugger.restart()
        return True

    def do_help(self, arg: str) -> None:
        """help: show this list. An empty line repeats a move, and Tab completes names"""
        for name in self._commands():
            usage, _, meaning = getattr(self, f"do_{name}").__doc__.partition(": ")
            short = next((f"{key}, " for key, word in SHORT.items() if word == name), "")
            print_text(f"{short:>3}{usage:<24}{meaning}")

    def do_quit(self, _: str) -> bool:
        """quit: leave the debugger"""
        self.debugger.quit()
        return True


def _number(text: str) -> int:
    if not (text := text.strip() or "1").isdecimal() or not 0 < len(text.lstrip("0")) < 10:
        raise InputError(f"give a whole number above zero, not '{text}'.")
    return int(text)


def _say_match(match: Fired) -> str:
    values = ", ".join(f"${name} = {say_value(value)}" for name, value in match.bindings.items())
    return match.rule + f" ({values})" * bool(values)
