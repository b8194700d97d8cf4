"""What the settings of every kind of world share. Importing this loads no world."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, TypeAlias, TypeVar, cast

from pydantic import BaseModel, ConfigDict, Field

from exgate.errors import InputError

if TYPE_CHECKING:
    from exgate.perception.runtime.card import Card
    from exgate.scenarios.worlds.contract import Adapter

Loaded = TypeVar("Loaded")
Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]


class NoPicturesError(InputError):
    """A world of photographs was given none."""


class Section(BaseModel):
    """A part of a scenario file."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, use_attribute_docstrings=True, defer_build=True
    )


class Supplies:
    """What the episodes of a scenario share: the model's card, the user's adapters, and data that is slow to load."""

    def __init__(self, card: Card | None = None, adapters: Sequence[type[Adapter]] = ()) -> None:
        self._card = card
        self.adapters = adapters
        self._loaded: dict[Hashable, Any] = {}

    @property
    def card(self) -> Card:
        if self._card is None:
            raise InputError("this world needs a model. Add `perception: {model: NAME}`.")
        return self._card

    def once(self, load: Callable[..., Loaded], *arguments: object) -> Loaded:
        """`load(*arguments)`, kept for later episodes. The arguments must be hashable."""
        if (load, arguments) not in self._loaded:
            self._loaded[load, arguments] = load(*arguments)
        return cast(Loaded, self._loaded[load, arguments])


class World(Section):
    """The `world` block of a scenario."""

    model_config = ConfigDict(json_schema_extra={"required": ["kind"]})

    paths: ClassVar[tuple[str, ...]] = ()
    """The keys that name a file or a folder, which is found from the scenario's folder."""

    target: str | None = None
    """The category that counts as found. By default, what the first goal finds."""

    @property
    def categories(self) -> Mapping[str, Sequence[str]] | None:
        """Those that can be the target, where the settings alone tell."""
        return None

    @property
    def unknowns(self) -> Mapping[str, str]:
        """The `world.*` facts and built-in metrics that it cannot give, each with the reason."""
        return {}

    def make(self, supplies: Supplies) -> Adapter:
        """A new environment inside its adapter, for one episode. Heavy imports belong in here."""
        raise NotImplementedError
