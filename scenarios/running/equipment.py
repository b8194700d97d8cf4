"""What runs can share, because it is slow to load: models, data sets and surveys."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from exgate.agent import Delayed, Eyes
from exgate.agent.asking import asks_for_words
from exgate.perception import Perception
from exgate.scenarios.files.format import PerceptionSection
from exgate.scenarios.files.loader import MODEL, Scenario
from exgate.scenarios.running.answers import MeasuredEyes
from exgate.scenarios.running.stand_in import Survey
from exgate.scenarios.worlds.base import Supplies
from exgate.scenarios.worlds.contract import Adapter

if TYPE_CHECKING:
    from exgate.perception.language import Language

MOST_KEPT = 32  # random parameters can ask for other eyes or another survey in every run


class Equipment:
    def __init__(self, adapters: Sequence[type[Adapter]] = ()) -> None:
        self.eyes = lru_cache(MOST_KEPT)(self._open_eyes)
        self._language: Callable[..., Language] = lru_cache(MOST_KEPT)(_open_language)
        self._adapters = adapters
        self._supplies: dict[str | None, Supplies] = {}
        self._surveys: dict[tuple[str, PerceptionSection], Survey] = {}

    def supplies(self, scenario: Scenario) -> Supplies:
        model = scenario.template.files.get(MODEL)
        return self._supplies.setdefault(model, Supplies(scenario.card, self._adapters))

    def survey(self, scenario: Scenario, settings: PerceptionSection) -> Survey:
        world = scenario.settings.world
        if (key := (world.model_dump_json(), settings)) not in self._surveys:
            self._surveys[key] = Survey(world, self.supplies(scenario), settings.stand_in_worlds)
            if len(self._surveys) > MOST_KEPT:
                del self._surveys[next(iter(self._surveys))]
        return self._surveys[key]

    def consultant(self, scenario: Scenario, eyes: Eyes | None) -> Delayed | None:
        """For one run, if its rules ask for captions or answers."""
        if not asks_for_words(scenario.program):
            return None
        settings = scenario.settings.language
        return Delayed(self._language(settings.caption, settings.answer, eyes), settings.latency)

    def pulse(self) -> None:
        """Called in each tick of each run."""

    def mount(self, model: Perception) -> Eyes:
        """The eyes through which runs use a model that looks at whole frames."""
        return model

    def _open_eyes(self, settings: PerceptionSection) -> Eyes:
        # One thread, so that sums are taken in the same order on every run.
        options = {"threads": 1, **settings.model_dump(include={"attention", "runtime", "false_alarms"})}
        if settings.search:
            from exgate.perception import Searcher

            return Searcher.load(settings.model, **options)
        model = Perception.load(settings.model, strangers=settings.strangers, **options)
        if settings.tiles:
            from exgate.perception.search.tiles import Tiled

            return Tiled(model, settings.tiles)
        return MeasuredEyes(self.mount(model)) if settings.stand_in else self.mount(model)


def _open_language(caption: str, answer: str, eyes: Eyes | None) -> "Language":
    from exgate.perception.language import Language

    return Language(caption=caption, answer=answer, eyes=eyes, threads=1)
