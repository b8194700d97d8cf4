"""`Searcher`: eyes that find things in a whole scene, and say where they are."""

import os
from collections.abc import Iterable, Sequence
from itertools import islice
from numbers import Integral
from typing import TYPE_CHECKING, Self

import numpy as np
from PIL import Image

from exgate.errors import InputError
from exgate.perception.data.pictures import Channels, Frame, read_picture
from exgate.perception.data.regions import Region, check_region
from exgate.perception.percept import Percept
from exgate.perception.runtime.card import Attention
from exgate.perception.runtime.decision import checked_rate
from exgate.perception.runtime.folder import find_model
from exgate.perception.runtime.perception import Perception, Runtime
from exgate.perception.runtime.signals import Flags, Floats, membership
from exgate.perception.search.boxes import points_at
from exgate.perception.search.card import GuideCard, read_guide_card
from exgate.perception.search.glimpses import Sight
from exgate.perception.search.guide import Guide
from exgate.perception.search.priority import Salience, Scan, blend, fixated, pop_out
from exgate.perception.search.results import Search
from exgate.perception.search.verdicts import Verdict, examine, not_found

if TYPE_CHECKING:
    from exgate.perception.saliency import Saliency

BUDGET = 16
BALANCE = 0.1
NOTICES = 2  # glimpses beyond the budget, for striking things that nobody asked about


class Searcher:
    """Make one with `load`. It keeps nothing between frames, and may be shared between threads."""

    def __init__(
        self,
        eyes: Perception,
        guide: Guide,
        card: GuideCard,
        false_alarms: float | None = None,
        saliency: "Saliency | None" = None,
    ) -> None:
        self.eyes, self.guide, self.guide_card = eyes, guide, card
        self.card, self.classes, self.categories = eyes.card, eyes.classes, eyes.categories
        self._members = membership(eyes.classes, eyes.categories)
        self._gates = eyes.attention == "gated" and card.gates_help
        self._false_alarms = checked_rate("false alarms", false_alarms, card.false_alarms)
        self._saliency = saliency

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str],
        *,
        attention: Attention = "gated",
        saliency: str | os.PathLike[str] | None = None,
        false_alarms: float | None = None,
        runtime: Runtime = "onnx",
        threads: int | None = None,
        device: str | None = None,
    ) -> Self:
        """Open a model that has a guide.

        Args:
            attention: `gated` uses the gates of the guide and the network if they helped in validation, and `masked`
                never does. With `none`, the cue does not choose where to look either.
            saliency: A model of human fixations, in place of the guide's own measure of what stands out.
            false_alarms: The most that may be `seen` of scenes without the cued category. The guide's by default.
            runtime, threads, device: As for `Perception.load`. The guide always runs on ONNX Runtime.
        """
        folder = find_model(model)
        card = read_guide_card(folder)
        eyes = Perception.load(folder, attention=attention, runtime=runtime, threads=threads, device=device)
        guide = Guide(folder, card.size, list(eyes.categories), threads, device if runtime == "onnx" else None)
        if saliency is None:
            return cls(eyes, guide, card, false_alarms)
        from exgate.perception.saliency import Saliency

        return cls(eyes, guide, card, false_alarms, Saliency.load(saliency, threads=threads))

    def see(
        self,
        frame: Frame,
        cue: str | Iterable[str] | None = None,
        *,
        region: Region | None = None,
        budget: int = BUDGET,
        balance: float = BALANCE,
        count: int | None = None,
        channels: Channels = "rgb",
    ) -> list[Percept]:
        """A `seen` percept with its box for each object found, or else one answer for the cue; then what was noticed.

        Args:
            region: Left, top, right and bottom, in pixels. Only objects whose centres lie there are sought.
            budget: The most glimpses for each cue.
            balance: 0 looks where the cue points, and 1 where saliency does.
            count: Stop at this many. By default, go on while any place is worth a glimpse.
            channels: The order of an array's or a tensor's channels.
        """
        picture = read_picture(frame, channels)
        return self.search(picture, cue, region=region, budget=budget, balance=balance, count=count).percepts

    def search(
        self,
        frame: Frame,
        cue: str | Iterable[str] | None = None,
        *,
        region: Region | None = None,
        budget: int = BUDGET,
        balance: float = BALANCE,
        count: int | None = None,
        channels: Channels = "rgb",
    ) -> Search:
        """As `see`, with the priority maps and every glimpse."""
        cues = [cue] if isinstance(cue, str) else list(dict.fromkeys(cue or ()))
        _check_limits(region, budget, balance, count)
        sight = self.sight(read_picture(frame, channels), cues)
        windows, salience = sight.survey.windows, self._salience(sight)
        allowed = points_at(windows, np.array((0, 0, *sight.image.size) if region is None else region, np.float32))
        balance = 1.0 if self.eyes.attention == "none" else balance
        search = Search([], [], {})
        for sought in list[str | None](cues) or [None]:
            odds = sight.survey.odds.max(0) if sought is None else sight.cue_odds(sought, gates=self._gates)
            priority = blend(odds, salience.values, balance)
            search.priority[sought] = priority.reshape(sight.survey.grid)
            scan = Scan(windows, priority, allowed if balance == 1 else self._promising(odds, allowed, sought))
            verdicts = self._follow(scan, sight, sought, budget, count)
            search.glimpses.extend(verdict.glimpse for verdict in verdicts)
            found = [verdict.percept for verdict in verdicts if verdict.glimpse.confirmed]
            unfinished = bool((odds[scan.remaining()] > 0).any())
            search.percepts.extend(found or [not_found(verdicts, sought, unfinished=unfinished)])
        if cues:
            self._notice(search, sight, salience, cues)
        return search

    def gains(self) -> dict[str, Floats]:
        """As `Perception.gains`, for the glimpses."""
        return self.eyes.gains(gates=self._gates)

    def sight(self, frame: Frame, cues: Sequence[str] = ()) -> Sight:
        """The guide's one pass, ready for glimpses."""
        for cue in cues:
            self.card.category_index(cue)
        image = Image.fromarray(read_picture(frame))
        survey = self.guide.survey(image, cues if self._gates else ())
        return Sight(self.eyes, self._members, self.guide_card.context, image, survey)

    def _salience(self, sight: Sight) -> Salience:
        if self._saliency is None:
            return pop_out(sight.survey)
        return fixated(self._saliency.map(sight.image, size=sight.survey.grid))

    def _promising(self, odds: Floats, allowed: Flags, cue: str | None) -> Flags:
        """The best place always is, so that every answer rests on a glimpse."""
        test = self.guide_card.gated if self._gates and cue else self.guide_card.masked
        return allowed & (odds >= min(test.floor, odds[allowed].max(initial=-np.inf)))

    def _follow(self, scan: Scan, sight: Sight, cue: str | None, budget: int, count: int | None) -> list[Verdict]:
        verdicts, found = [], 0
        for place in islice(scan, min(budget, len(sight.survey.windows))):
            verdicts.append(self._examine(sight, place, cue))
            if verdicts[-1].glimpse.confirmed:
                scan.inhibit_object(sight.survey.windows[place])
                if (found := found + 1) == count:
                    break
        return verdicts

    def _notice(self, search: Search, sight: Sight, salience: Salience, cues: Sequence[str]) -> None:
        """Striking things get a glimpse wherever they are. One that no class fits is `unknown`."""
        cued = {name for cue in cues for name in self.categories[cue]}
        uncued = np.array([cued.isdisjoint(names) for names in self.categories.values()])
        scan = Scan(sight.survey.windows, salience.values, salience.striking & uncued[sight.survey.odds.argmax(0)])
        for glimpse in search.glimpses:
            if glimpse.confirmed:
                scan.inhibit_object(np.array(glimpse.box))
        for place in islice(scan, NOTICES):
            verdict = self._examine(sight, place, None)
            scan.inhibit_object(sight.survey.windows[place])
            search.glimpses.append(verdict.glimpse)
            if not verdict.glimpse.confirmed:
                search.percepts.append(verdict.unknown())
            elif verdict.glimpse.guess not in cued:
                search.percepts.append(verdict.percept)

    def _examine(self, sight: Sight, place: int, cue: str | None) -> Verdict:
        return examine(sight, place, cue, self.guide_card, self._false_alarms, gates=self._gates)


def _check_limits(region: Region | None, budget: int, balance: float, count: int | None) -> None:
    if region is not None:
        check_region(region)
    for name, value in (("budget", budget), ("count", 1 if count is None else count)):
        if not isinstance(value, Integral) or value < 1:
            raise InputError(f"the {name} is a whole number from 1, not {value}.")
    if not 0 <= balance <= 1:
        raise InputError(f"the balance runs from 0 (the cue alone) to 1 (saliency alone), not {balance}.")
