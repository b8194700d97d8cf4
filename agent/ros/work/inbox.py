"""Goals and facts that wait for the next tick, as the text that their topics brought."""

from collections import deque
from typing import Any, Literal, NamedTuple, TypeAlias

from exgate.agent.intake import FactData
from exgate.agent.ros.work.health import Health
from exgate.errors import InputError
from exgate.symbolic import Program
from exgate.symbolic.language.document import Document, Node

Topic: TypeAlias = Literal["goal", "facts"]

MOST_WAITING = 10_000  # messages
MOST_CHARACTERS = 10_000_000  # of all that wait
OWN_TYPES = ("percept", "tick")


class Changes(NamedTuple):
    facts: list[FactData]
    withdraw: list[FactData]


class Inbox:
    """One thread puts, and another takes. A message is taken whole or refused whole."""

    def __init__(self, health: Health) -> None:
        self._health = health
        self._waiting: deque[tuple[Topic, str]] = deque()
        self._characters_put = self._characters_taken = 0

    def put(self, topic: Topic, text: str) -> None:
        characters = self._characters_put - self._characters_taken + len(text)
        if len(self._waiting) >= MOST_WAITING or characters > MOST_CHARACTERS:
            limits = f"{MOST_WAITING:,} messages and {MOST_CHARACTERS:,} characters"
            self._health.report(topic, f"a message was refused, since at most {limits} wait for a tick.")
            return
        self._characters_put += len(text)
        self._waiting.append((topic, text))

    def take(self, program: Program) -> Changes:
        """A tick removes before it adds, so a removal also cancels what it matches of the facts that came before it."""
        changes = Changes([], [])
        for _ in range(len(self._waiting)):
            topic, text = self._waiting.popleft()
            self._characters_taken += len(text)
            try:
                entries = _read(topic, text, program)
            except InputError as error:
                self._health.report(topic, error)
                continue
            for is_removal, kind, slots in entries:
                if is_removal:
                    changes.facts[:] = [fact for fact in changes.facts if not _matches(fact, kind, slots)]
                (changes.withdraw if is_removal else changes.facts).append({kind: slots})
        return changes


def _read(topic: Topic, text: str, program: Program) -> list[tuple[bool, str, dict[str, Any]]]:
    document = Document(text, "message")
    if document.errors:
        raise document.errors[0]
    entries = []
    for node in document.root.items():
        if topic == "goal":
            node = _under("goal", _under("find", node) if node.is_scalar else node)
        is_removal = node.is_mapping and list(node.value) == ["remove"]
        fact = program.read_fact(node.value["remove"] if is_removal else node, whole=not is_removal)
        if fact.type in OWN_TYPES and not is_removal:
            raise node.error(f"only the agent makes a {fact.type}, since it must expire. Declare a type of your own.")
        entries.append((is_removal, fact.type, fact.slots))
    return entries


def _under(key: str, node: Node) -> Node:
    node.key = Node(node.document, key, node.line, node.column)
    return Node(node.document, {key: node}, node.line, node.column)


def _matches(fact: FactData, kind: str, slots: dict[str, Any]) -> bool:
    return kind in fact and all(fact[kind].get(slot) == value for slot, value in slots.items())
