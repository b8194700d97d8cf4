"""What runs can share, because it is slow to load: models, data sets and surveys."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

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

Kept = TypeVar("Kept")
MOST_KEPT = 32  # random parameters can ask for other eyes or another survey in every run


class Equipment:
    def __init__(self, adapters: Sequence[type[Adapter]] = ()) -> None:
        self.eyes = lru_cache(MOST_KEPT)(self._open_eyes)
        self._languages: dict[tuple[str, str, int], tuple[Language, Eyes | None]] = {}
        self._adapters = adapters
        self._supplies: dict[str | None, Supplies] = {}
        self._surveys: dict[tuple[str, PerceptionSection], Survey] = {}

    def supplies(self, scenario: Scenario) -> Supplies:
        model = scenario.template.files.get(MODEL)
        return self._supplies.setdefault(model, Supplies(scenario.card, self._adapters))

    def survey(self, scenario: Scenario, settings: PerceptionSection) -> Survey:
        world = scenario.settings.world
        key = (world.model_dump_json(), settings)
        return _kept(self._surveys, key, lambda: Survey(world, self.supplies(scenario), settings.stand_in_worlds))

    def consultant(self, scenario: Scenario, eyes: Eyes | None) -> Delayed | None:
        """For one run, if its rules ask for captions or answers."""
        if not asks_for_words(scenario.program):
            return None
        settings = scenario.settings.language
        # A user's eyes need not be hashable. They are kept too, so that their id stays theirs.
        key = (settings.caption, settings.answer, id(eyes))
        language, _ = _kept(
            self._languages, key, lambda: (_open_language(settings.caption, settings.answer, eyes), eyes)
        )
        return Delayed(language, settings.latency)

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


def _kept(store: dict[Any, Kept], key: object, make: Callable[[], Kept]) -> Kept:
    if key not in store:
        store[key] = make()
        if len(store) > MOST_KEPT:
            del store[next(iter(store))]
    return store[key]


def _open_language(caption: str, answer: str, eyes: Eyes | None) -> "Language":
    from exgate.perception.language import Language

    return Language(caption=caption, answer=answer, eyes=eyes, threads=1)
