"""Plays every order of glimpses over the same scenes, windows and confirmation test, and keeps what each met."""

from collections import defaultdict
from dataclasses import replace
from itertools import chain, islice, zip_longest

import numpy as np

from exgate.perception.runtime.decision import log_odds
from exgate.perception.search.boxes import overlap, points_at
from exgate.perception.search.priority import Scan, blend, fixated, pop_out
from exgate.perception.search.searcher import BALANCE
from exgate.perception.search.training.confirmation import LOWEST_FLOOR

DEFAULT = "cue, masked"
GATED = "cue, gated"
UNCUED = ("any object", "pop-out", "each category in turn", "fixations", "random")


def play(searcher, saliency, scenes, most, *, everything=True):
    """For each order, (trials, most, 5): odds, right, priority, guide's odds and overlap. A trial is a scene and a cue.

    The searcher must use its gates. Without `everything`, only the default and the two best uncued orders play.
    """
    cues, played, present = list(searcher.categories), defaultdict(list), []
    for number, scene in enumerate(scenes):
        sight = searcher.sight(scene.read(), cues)
        survey, seen = sight.survey, Seen(sight, searcher.guide_card, cues)
        bottom_up = {"pop-out": pop_out(survey).values}
        uncued = {"any object": survey.objects, "each category in turn": _in_turn(survey, most)}
        if everything:
            bottom_up["fixations"] = fixated(saliency.map(sight.image, size=survey.grid)).values
            uncued |= bottom_up | {"random": np.random.default_rng(number).random(len(survey.objects))}
        paths = {name: list(islice(Scan(survey.windows, values), most)) for name, values in uncued.items()}
        for column, cue in enumerate(cues):
            targets = scene.boxes[sight.members[column, scene.labels]]
            present.append(len(targets) > 0)
            masked, gated = (sight.cue_odds(cue, gates=gates) for gates in (False, True))
            orders = {name: (paths[name], values, masked) for name, values in uncued.items()}
            cued = {DEFAULT: (masked, "pop-out", BALANCE)}
            if everything:
                cued |= {GATED: (gated, "pop-out", BALANCE), "cue alone": (masked, "pop-out", 0)}
                cued |= {f"cue and {share} of fixations": (masked, "fixations", share) for share in (0.1, 0.3)}
            for name, (odds, source, balance) in cued.items():
                priority = blend(odds, bottom_up[source], balance)
                scan = Scan(survey.windows, priority, odds >= min(LOWEST_FLOOR, odds.max()))
                orders[name] = (list(islice(scan, most)), odds, odds)
            for name, (places, priority, guide) in orders.items():
                odds = seen.gated(places, cue) if name == GATED else seen.masked(places)[:, column]
                played[name].append(_row(survey.windows[places], targets, odds, priority[places], guide[places], most))
            best = [masked.argmax()]
            played["dense"].append(_row(survey.windows[best], targets, *[masked[best]] * 3, most))
    return {"present": np.array(present), "scene": np.arange(len(present)) // len(cues)} | {
        name: np.array(rows) for name, rows in played.items()
    }


class Seen:
    """The odds of windows. The ungated network reads each window once, for all cues and orders."""

    def __init__(self, sight, card, cues):
        self.sight, self.card, self.cues, self.known = sight, card, cues, {}

    def masked(self, places):
        if new := [place for place in places if place not in self.known]:
            read = self.sight.glimpse(new, [], gates=False)
            scores = replace(read, cues=tuple(self.cues))
            odds = log_odds(self.card.masked.window, self.sight.signals(new, scores, gates=False))
            self.known |= zip(new, odds, strict=True)
        return np.array([self.known[place] for place in places])

    def gated(self, places, cue):
        scores = self.sight.glimpse(places, [cue], gates=True)
        return log_odds(self.card.gated.window, self.sight.signals(places, scores, gates=True))[:, 0]


def _in_turn(survey, most):
    """Every category's best place, the likeliest first, then every category's second best: all cues, but not which."""
    scans = [islice(Scan(survey.windows, odds, odds > -2), most) for odds in survey.odds]
    top = survey.odds.max(0)
    rounds = ([place for place in places if place is not None] for places in zip_longest(*scans))
    first = list(dict.fromkeys(chain.from_iterable(sorted(places, key=lambda at: -top[at]) for places in rounds)))
    priority = top.copy()
    priority[first] = 1000 - np.arange(len(first))
    return priority


def _row(windows, targets, odds, priority, guide, most):
    right = points_at(windows[:, None], targets).any(1)
    fit = overlap(windows[:, None], targets).max(1, initial=0)
    row = np.full((most, 5), -np.inf, np.float32)
    row[: len(windows)] = np.column_stack([odds, right, priority, guide, fit])
    return row
