"""The panorama world: a camera that pans and zooms over one wide, cluttered scene of photographs."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from PIL import Image

from exgate.agent import Action
from exgate.agent.intake import FactData
from exgate.errors import RunError, suggest
from exgate.perception.data.datasets import Dataset
from exgate.perception.data.resampling import resampled
from exgate.perception.search.boxes import around, centres, points_at
from exgate.perception.search.composed import compose
from exgate.scenarios.worlds.adapter import SearchAdapter
from exgate.scenarios.worlds.contract import Score
from exgate.scenarios.worlds.grid import Command, Observation, place_name
from exgate.scenarios.worlds.photos import Photographs
from exgate.scenarios.worlds.settings import PanoramaSettings
from exgate.scenarios.worlds.vocabulary import CAMERA_ACTIONS, judged_report

MOST_ZOOM = 8.0


class PanoramaWorld(gymnasium.Env[Observation, Command]):
    """The observation holds no label. The truth is in `info["facts"]` and the reward, which are for scoring.

    Observation: the `frame`, and the `view`: its left, top, right and bottom in the scene.
    Action: `aim` is x, y and zoom. `report` is 0, or 1 + an index of `categories`, and is about the point `about`.
    """

    metadata = {"render_modes": []}  # noqa: RUF012

    def __init__(
        self, settings: PanoramaSettings, dataset: Dataset, categories: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        self.settings, self.target = settings, settings.target
        self._photos = Photographs(dataset, categories, settings.target)
        self._photos.require(settings.targets, settings.others, "world.targets or world.others")
        self.categories = self._photos.categories
        self.frame, self.extent = np.array(settings.frame), np.array(settings.extent)
        columns, rows = settings.size
        self.views = {
            (x, y): self.frame / 2 + np.multiply(settings.step, (x, y)) for y in range(rows) for x in range(columns)
        }
        """The centres of the wide views that cover the scene."""
        self.observation_space = spaces.Dict(
            frame=spaces.Box(0, 255, (*settings.frame[::-1], 3), np.uint8),
            view=spaces.Box(0, np.tile(self.extent, 2), dtype=np.float64),
        )
        self.action_space = spaces.Dict(
            aim=spaces.Box(np.array([0, 0, 1]), np.array([*self.extent, MOST_ZOOM]), dtype=np.float64),
            report=spaces.Discrete(1 + len(self.categories)),
            about=spaces.Box(0, self.extent, dtype=np.float64),
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        settings, photos, random = self.settings, self._photos, self.np_random
        targets = random.choice(photos.targets, settings.targets, replace=False).tolist()
        self._rows = targets + random.choice(photos.others, settings.others, replace=False).tolist()
        scene = compose(photos.split, self._rows, settings.extent, settings.sides, random)
        self._image, self._boxes = Image.fromarray(scene.read()), scene.boxes
        self._shows = [photos.classes[label] for label in scene.labels]
        self._unfound = set(range(settings.targets))
        self._lures = set(range(settings.targets, len(self._rows)))
        self.score = Score(targets=settings.targets, lures=len(self._lures))
        self._aim(self.frame[0] / 2, self.frame[1] / 2, 1)
        return self._observe(), {"facts": self._state()}

    def step(self, action: Command) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """The reward is 1 for each target found and -1 for each false report. The scenario decides when a run ends."""
        before = self.score.found - self.score.false_reports
        facts = self._judge(action["about"], list(self.categories)[action["report"] - 1]) if action["report"] else []
        self._aim(*action["aim"])
        reward = float(self.score.found - self.score.false_reports - before)
        return self._observe(), reward, False, False, {"facts": facts + self._state()}

    def nearest_view(self, point: Any) -> tuple[int, int]:
        return min(self.views, key=lambda cell: float(np.abs(self.views[cell] - point).sum()))

    def describe(self) -> dict[str, Any]:
        """The truth, for a trace's header. Each object counts to the view that it is nearest."""
        homes = [self.nearest_view(middle) for middle in centres(self._boxes)]
        places = []
        for cell in self.views:
            shows = [name for name, home in zip(self._shows, homes, strict=True) if home == cell]
            places.append(
                {"id": place_name(cell), "x": cell[0], "y": cell[1], "shows": shows, "categories": self._owners(shows)}
            )
        listed = zip(self._shows, self._boxes.tolist(), self._rows, strict=True)
        objects = [
            {"shows": name, "categories": self._owners([name]), "box": box, "picture": row} for name, box, row in listed
        ]
        return {
            "size": list(self.settings.size),
            "extent": list(self.settings.extent),
            "target": self.target,
            "walls": [],
            "places": places,
            "objects": objects,
        }

    def _owners(self, shows: Sequence[str]) -> list[str]:
        return [category for category, names in self.categories.items() if set(names) & set(shows)]

    def _aim(self, x: float, y: float, zoom: float) -> None:
        """The view stops at the scene's edges."""
        extent = self.frame / np.clip(zoom, 1, MOST_ZOOM)
        self._view = around(np.clip((x, y), extent / 2, self.extent - extent / 2), extent).clip(
            0, np.tile(self.extent, 2)
        )

    def _judge(self, point: Any, category: str) -> list[dict[str, Any]]:
        """A report is right when its point lies on a photograph of its category."""
        under = np.flatnonzero(points_at(np.tile(point, 2), self._boxes)).tolist()
        right = [index for index in under if self._shows[index] in self.categories[category]]
        self.score.reports += 1
        self.score.false_reports += not right
        if category == self.target and (new := self._unfound.intersection(right)):
            self._unfound.remove(min(new))
            self.score.found += 1
        if category == self.target and not right and (lured := self._lures.intersection(under)):
            self._lures.remove(min(lured))
            self.score.false_alarms += 1
        return judged_report(place_name(self.nearest_view(point)), category, category, correct=bool(right))

    def _state(self) -> list[dict[str, Any]]:
        x, y = cell = self.nearest_view(centres(self._view))
        return [{"world.at": {"x": x, "y": y, "place": place_name(cell)}}, {"world.found": {"count": self.score.found}}]

    def _observe(self) -> Observation:
        frame = resampled(self._image, self.settings.frame, self._view)
        noise = self.settings.noise * self.np_random.standard_normal(frame.shape, np.float32)
        return {"frame": (frame + noise).round().clip(0, 255).astype(np.uint8), "view": self._view.copy()}


class CameraAdapter(SearchAdapter):
    """It reads the observation and the camera's geometry, so no true label reaches the agent."""

    actions = CAMERA_ACTIONS

    def __init__(self, world: PanoramaWorld) -> None:
        super().__init__(world)
        self._world = world
        self._cells = {place_name(cell): cell for cell in world.views}
        self._news: list[FactData] = [{"place": {"id": name, "x": x, "y": y}} for name, (x, y) in self._cells.items()]
        self._aim = np.array([*world.views[0, 0], 1])

    def facts(self, observation: Observation) -> list[FactData]:
        """The pose has a place only in a wide view, which shows all of it."""
        world, view = self._world, observation["view"]
        x, y = cell = world.nearest_view(centres(view))
        is_wide = np.allclose(view, around(world.views[cell], world.frame))
        zoom = float(world.frame[0] / (view[2] - view[0]))
        pose = {"x": x, "y": y, "place": place_name(cell) if is_wide else "", "view": view.tolist(), "zoom": zoom}
        news, self._news = self._news, []
        return [{"pose": pose}, *news]

    def command(self, actions: Sequence[Action]) -> Command:
        command: Command = {"report": 0, "about": self._aim[:2]}
        for action in actions:
            if action.name != "wait" and sum(other.name == action.name for other in actions) > 1:
                raise RunError(f"this world takes one '{action.name}' a tick. Keep those acts on one channel.")
            if action.name == "aim":
                self._aim = np.array([*self._point(action), action.arguments.get("zoom", 1)])
            elif action.name == "report":
                command |= {"report": 1 + self._category(action), "about": np.array(self._point(action))}
            self._news.append({"result": {"name": action.name, "place": action.arguments.get("place")}})
        return command | {"aim": self._aim}

    def _point(self, action: Action) -> Sequence[float]:
        given = action.arguments
        if "x" in given and "y" in given:
            return given["x"], given["y"]
        if action.name == "aim" and given.get("place") in self._cells:
            centre: list[float] = self._world.views[self._cells[given["place"]]].tolist()
            return centre
        views = ", or a place such as x0y0" if action.name == "aim" else ""
        raise RunError(f"in this world, '{action.name}' needs the x and y of a point in the scene{views}.")

    def _category(self, action: Action) -> int:
        """By default that of the label, or else the target."""
        categories, label = self._world.categories, action.arguments.get("label")
        owners = (category for category, names in categories.items() if label == category or label in names)
        name = action.arguments.get("category") or next(owners, label) or self._world.target
        if name not in categories:
            raise RunError(f"this world has no category {name!r} to report.{suggest(str(name), categories)}")
        return list(categories).index(name)
