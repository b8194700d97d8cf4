"""The classes of MiniGrid's tiles, and labelled pictures of them to train a model on."""

from pathlib import Path
from typing import Any

import numpy as np
from minigrid.core import world_object
from minigrid.core.constants import COLOR_NAMES
from minigrid.core.grid import Grid

from exgate.atomic import replacing

TILE = 8  # pixels each way
DIMMEST = 0.35  # of full brightness
STRONGEST_NOISE = 40  # standard deviation, in grey levels
BACKGROUND = "background"
_COLOURED = ("ball", "box", "key", "door", "goal")


def category_of(thing: Any) -> str:
    """`thing` is a MiniGrid object, or None for bare floor."""
    if thing is None or thing.type == "floor" or getattr(thing, "is_open", False):
        return "ground"
    return str(thing.type) if thing.type in _COLOURED else "obstacle"


def class_of(thing: Any) -> str:
    if thing is None or thing.type == "floor":
        return "floor"
    if getattr(thing, "is_open", False):
        return "open_door"
    return f"{thing.color}_{thing.type}" if thing.type in _COLOURED else str(thing.type)


def write_training_set(path: Path, per_class: int, seed: int = 0) -> None:
    """An .npz file for `exgate fit`, with a tenth as many test pictures."""
    random, drawn = np.random.default_rng(seed), _drawn()
    x_train, y_train = _spoil(list(drawn.values()), per_class, random)
    x_test, y_test = _spoil(list(drawn.values()), per_class // 10, random)
    classes, categories = map(list, zip(*drawn, strict=True))
    with replacing(path) as file:
        np.savez(
            file, x_train=x_train, y_train=y_train, x_test=x_test, y_test=y_test, classes=classes, categories=categories
        )


def _spoil(classes: list[list[Any]], per_class: int, random: np.random.Generator) -> tuple[Any, Any]:
    """Pictures and labels. A fifth keep their light and get faint noise, and the rest are dim and noisy."""
    clean = np.concatenate([np.resize(tiles, (per_class, TILE, TILE, 3)) for tiles in classes])
    light, noise = random.uniform((DIMMEST, 1), (1, STRONGEST_NOISE), (len(clean), 2)).T[..., None, None, None]
    is_plain = random.random(light.shape) < 0.2
    pictures = clean * np.where(is_plain, 1, light) + np.where(is_plain, 1, noise) * random.standard_normal(clean.shape)
    return pictures.round().clip(0, 255).astype(np.uint8), np.repeat(np.arange(len(classes)), per_class)


def _drawn() -> dict[tuple[str, str], list[Any]]:
    """Each (class, category) as it looks in the agent's view. What the agent cannot see is dark: the background."""
    things: Any = world_object  # MiniGrid is only partly typed
    listed = [None, things.Wall(), things.Lava(), things.Goal()]
    for colour in COLOR_NAMES:
        listed += [things.Ball(colour), things.Box(colour), things.Key(colour), things.Door(colour)]
        listed += [things.Door(colour, is_locked=True), things.Door(colour, is_open=True)]
    drawn = {
        (BACKGROUND, BACKGROUND): [Grid.render_tile(None, tile_size=TILE)],
        ("agent", "ground"): [Grid.render_tile(None, agent_dir=3, highlight=True, tile_size=TILE)],
    }
    for thing in listed:
        tile = Grid.render_tile(thing, highlight=True, tile_size=TILE)
        drawn.setdefault((class_of(thing), category_of(thing)), []).append(tile)
    return {names: [tile.astype(np.uint8) for tile in tiles] for names, tiles in drawn.items()}
