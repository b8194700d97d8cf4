"""Checks the names of a scenario's keys. The scenario format itself takes half as long to import as `check` runs.

A test holds these tables to that format.
"""

from __future__ import annotations

from collections.abc import Iterator

from exgate.errors import InputError, suggest
from exgate.symbolic.language.document import Node

_TOP = (
    "version name description extends seed parameters constraints world perception language agent rules facts events "
    "faults max_ticks seconds_per_tick metrics scores expect"
)
_SECTIONS = {
    "perception": "model attention runtime false_alarms strangers search tiles stand_in stand_in_worlds",
    "language": "caption answer latency",
    "agent": "cues_per_tick percept_lifetime latency prior correlation cue_bias",
    "events": "at when delay repeat add remove faults",
    "faults": "drop late late_by noise darkness wrong_cue",
    "metrics": "count first sum mean min max last of",
    "expect": "eventually never always until after within metric at_least at_most above below",
}
_WORLDS = {
    "rubble": "size walls piles clutter objects",
    "photos": "pictures places targets overlaid shift noise",
    "panorama": "pictures size frame targets others sides noise",
    "minigrid": "id",
    "recording": "source topic every places shows",
    "gallery": "pictures places",
    "gymnasium": "adapter options",
}

TOP_KEYS = _TOP.split()
SECTION_KEYS = {section: keys.split() for section, keys in _SECTIONS.items()}
WORLD_KEYS = {kind: ["target", "kind", *keys.split()] for kind, keys in _WORLDS.items()}


def unknown_keys(scenario: dict[str, Node]) -> Iterator[InputError]:
    for key, node in scenario.items():
        if key not in TOP_KEYS:
            yield InputError(f"a scenario has no key '{key}'.{suggest(key, TOP_KEYS)}", node.key_where)
        elif key == "world" and node.is_mapping:
            yield from _of_the_world(node)
        elif key in SECTION_KEYS:
            for entry in node.value.values() if key == "metrics" and node.is_mapping else node.items():
                yield from entry.unknown_keys(key, SECTION_KEYS[key]) if entry.is_mapping else ()


def _of_the_world(world: Node) -> list[InputError]:
    if "kind" not in world.value:
        return [InputError(f"world needs the key 'kind'.{suggest('', WORLD_KEYS)}", world.key_where)]
    if (kind := str(world.value["kind"].data())) not in WORLD_KEYS:
        return [world.value["kind"].error(f"there is no kind of world '{kind}'.{suggest(kind, WORLD_KEYS)}")]
    return world.unknown_keys("world", WORLD_KEYS[kind])
