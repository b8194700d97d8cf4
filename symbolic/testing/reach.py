"""Which rules and conditions some tests reached. Places stand for them, so that programs can share a count."""

from __future__ import annotations

from typing import Any, NamedTuple

from exgate.errors import Location

Place = tuple[str, int, int]  # a file's real path, a line and a column


class Gap(NamedTuple):
    """A rule that no test reached or, with `condition`, a condition of it."""

    rule: str
    where: Location
    condition: str | None = None


class Tally(NamedTuple):
    reached: int
    total: int


class Outline(NamedTuple):
    """The places of a rule's conditions: its `own`, and `every` one at any depth."""

    own: list[Place]
    every: list[Place]


class Reach(NamedTuple):
    outlines: dict[Place, Outline]
    missed: dict[Place, Gap]

    def merge(self, other: Reach) -> None:
        """Take in what other tests reached."""
        missed = other.missed.copy()
        for rule in other.outlines.keys() & self.outlines.keys():
            for place in (rule, *other.outlines[rule].every):
                if place not in other.missed:
                    self.missed.pop(place, None)
                missed.pop(place, None)
        self.missed.update(missed)
        self.outlines.update(other.outlines)

    @property
    def rules(self) -> Tally:
        return Tally(len(self.outlines.keys() - self.missed.keys()), len(self.outlines))

    @property
    def conditions(self) -> Tally:
        places = {place for outline in self.outlines.values() for place in outline.every}
        return Tally(len(places - self.missed.keys()), len(places))

    def gaps(self) -> list[Gap]:
        """For a rule that was not reached, only the first of its own conditions that was not."""
        places: list[Place] = []
        for rule, (own, every) in self.outlines.items():
            places += [rule, *[one for one in own if one in self.missed][:1]] if rule in self.missed else every
        return sorted({self.missed[place] for place in places if place in self.missed}, key=lambda gap: gap.where[:3])

    def to_json(self) -> Any:
        return [list(self.outlines.items()), list(self.missed.items())]

    @classmethod
    def from_json(cls, data: Any) -> Reach:
        outlines, missed = data
        return cls(
            {tuple(rule): Outline(*(list(map(tuple, places)) for places in outline)) for rule, outline in outlines},
            {tuple(place): Gap(rule, Location(*where), condition) for place, (rule, where, condition) in missed},
        )
