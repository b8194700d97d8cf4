"""The terminal view of a run. It is drawn from the trace's records alone."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from exgate.agent.trace.memory import Memory
from exgate.agent.trace.records import Record
from exgate.commands.blocks import picture_lines
from exgate.commands.output import plain
from exgate.symbolic import Fired, Program

MAP_CELLS = 14  # each way; a larger map scrolls with the robot
CAMERA_PIXELS = 28  # two to a line, so as high as the map
MOST_FRAMES_A_SECOND = 30
MARKS = {
    "robot": ("@", "bold cyan"),
    "to check": ("?", "yellow"),
    "looked at": ("o", "none"),
    "found": ("*", "bold green"),
    "other report": ("!", "bold magenta"),
    "false report": ("X", "bold red"),
    "missed": ("M", "bold red"),
    "wall": ("#", "bright_black"),
}


class View:
    def __init__(self, program: Program, has_colour: bool = True) -> None:
        self._has_colour = has_colour
        self._program = program
        self._memory = Memory()
        self._header: Record = {}
        self._world: Record = {}
        self._tick: Record = {}
        self._fired: deque[tuple[int, str]] = deque(maxlen=MAP_CELLS)
        self._reports: dict[str, str] = {}
        self._found = self._false = 0
        self._has_ended = False

    def read(self, record: Record) -> None:
        if record["kind"] == "header":
            self._header, self._world = record, record.get("world") or {}
        elif record["kind"] == "end":
            self._has_ended = True
        else:
            self._tick = record
            events = self._memory.read(record, self._program)
            self._fired += [(record["tick"], event.rule) for event in events if isinstance(event, Fired)]
            for fact in record["world"]:
                self._found = fact.get("world.found", {}).get("count", self._found)
                if report := fact.get("world.report"):
                    self._false += not report["correct"]
                    mark = "found" if report["category"] == self._world.get("target") else "other report"
                    self._reports[report["place"]] = mark if report["correct"] else "false report"

    def draw(self) -> RenderableType:
        if not self._tick:
            return Text()
        title = f"{self._header['scenario']}, seed {self._header['seed']}   tick {self._tick['tick']}"
        top = Table.grid(padding=(0, 2))
        camera = [self._camera()] if self._has_colour and self._tick["frame"] else [""]
        top.add_row(*([self._map(), *camera, self._legend()] if "size" in self._world else camera))
        facts = Table.grid(padding=(0, 1))
        facts.add_column(style="bold", width=8, no_wrap=True)
        facts.add_column(no_wrap=True, ratio=1)
        facts.expand = True
        for name, text in self._rows().items():
            facts.add_row(name, _line(text))
        return Group(_line(f"{title}   found {self._found}   false reports {self._false}", "bold"), top, facts)

    def _rows(self) -> dict[str, str]:
        tick, memory = self._tick, self._memory
        pursued = {fact.goal for fact in memory.facts("pursued")}
        waiting = [goal for goal in memory.facts("goal", status="open", parent=None) if goal.id not in pursued]
        places = {percept["place"] for percept in tick["percepts"]}
        beliefs = [belief for place in sorted(places) for belief in memory.facts("belief", place=place)]
        active = ", ".join(str(fact.goal) for fact in memory.facts("active")) or "none"
        latest = self._fired[-1][0] if self._fired else 0
        fired = [rule for count, rule in self._fired if count == latest]
        half = (len(fired) + 1) // 2 if len(fired) > 2 else 2
        percepts = sorted(tick["percepts"], key=lambda percept: not percept["cue"])
        return {
            **({"mission": self._world["mission"]} if "mission" in self._world else {}),
            "goal": active + (f"   (waiting: {', '.join(str(goal.id) for goal in waiting)})" if waiting else ""),
            "cue": ", ".join(cue["category"] or "none" for cue in tick["cues"]) or "none",
            "percepts": "; ".join(map(_percept, percepts)),
            "belief": "; ".join(f"{one.category} {one.probability:.2f}, looks: {one.looks}" for one in beliefs),
            "fired": ", ".join(fired[:half]),
            "": ", ".join(fired[half:]) + (f"   (in tick {latest})" if fired and latest != tick["tick"] else ""),
            "actions": "; ".join(" ".join(map(str, d["action"].values())) for d in tick["deeds"] if "action" in d),
        }

    def _map(self) -> Text:
        """What the agent knows, with the world's verdict on its reports. Missed targets show at the end."""
        memory, world = self._memory, self._world
        left, top = (world.get("start", {}).get(axis, 0) for axis in "xy")  # where the agent's own map has its origin
        marks = {
            (left + cell.x, top + cell.y): (".", "bright_black") if cell.open else MARKS["wall"]
            for cell in memory.facts("cell")
        }
        known = {place.id for place in memory.facts("place")}
        looked_at = {belief.place for belief in memory.facts("belief")}
        for place in world.get("places", ()):
            name, mark = place["id"], self._reports.get(place["id"])
            if self._has_ended and "target" in place:
                mark = ("found" if self._found else "missed") if place["target"] else mark
            elif self._has_ended and mark != "found" and world.get("target") in place["categories"]:
                mark = "missed"
            if mark or name in known:
                marks[place["x"], place["y"]] = MARKS[mark or ("looked at" if name in looked_at else "to check")]
        robot = next(((left + round(pose.x), top + round(pose.y)) for pose in memory.facts("pose")), (left, top))
        if not self._has_ended or marks.get(robot) not in (MARKS["found"], MARKS["missed"], MARKS["false report"]):
            marks[robot] = MARKS["robot"]
        columns, rows = (_window(centre, size) for centre, size in zip(robot, world["size"], strict=True))
        lines = [Text(" ").join(Text(*marks.get((x, y), (" ", "none"))) for x in columns) for y in rows]
        return Text("\n", no_wrap=True).join(lines)

    def _camera(self) -> Text:
        lines = picture_lines(self._tick["frame"]["thumbnail"], CAMERA_PIXELS)
        return Text("\n", no_wrap=True).join(lines)

    def _legend(self) -> Text:
        return Text("\n", no_wrap=True).join(Text.assemble(mark, f" {name}") for name, mark in MARKS.items())


def _window(centre: int, size: int) -> range:
    """The cells in view along one axis, counting the outer wall at -1 and at `size`."""
    start = max(-1, min(centre - MAP_CELLS // 2, size + 1 - MAP_CELLS))
    return range(start, min(start + MAP_CELLS, size + 1))


def _percept(percept: Record) -> str:
    words = [percept["status"], percept["label"] or percept["category"], f"{percept['confidence']:.2f}"]
    return " ".join(filter(None, words)) + ("" if percept["cue"] else " (uncued)")


def _line(text: str, style: str = "") -> Text:
    return Text(plain(text).replace("\n", " "), style, no_wrap=True, overflow="ellipsis")


@contextmanager
def live_view(console: Console, program: Program, speed: float) -> Iterator[Callable[[Record], None]]:
    """An observer that shows `speed` ticks a second, or runs at full speed if that is 0."""
    view = View(program, has_colour=console.color_system is not None and not console.no_color)
    drawn = due = time.monotonic()

    def observe(record: Record) -> None:
        nonlocal drawn, due
        view.read(record)
        if record["kind"] == "end" or time.monotonic() - drawn >= 1 / MOST_FRAMES_A_SECOND:
            live.update(view.draw(), refresh=True)
            drawn = time.monotonic()
        if speed and record["kind"] == "tick":
            due = max(due + 1 / speed, time.monotonic())
            time.sleep(max(0, due - time.monotonic()))

    with Live(console=console, auto_refresh=False) as live:
        yield observe
