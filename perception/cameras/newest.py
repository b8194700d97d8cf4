"""A queue of one, between a camera and whatever is slower than it."""

from threading import Condition
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Newest(Generic[Item]):
    """A new item replaces one that has not been taken, so the delay never grows."""

    def __init__(self) -> None:
        self.dropped = 0
        self.closed = False
        self._item: Item | None = None
        self._woken = False
        self._changed = Condition()

    def put(self, item: Item) -> None:
        with self._changed:
            self.dropped += self._item is not None
            self._item = item
            self._changed.notify()

    def wake(self) -> None:
        """Has `take` return once, even with nothing."""
        with self._changed:
            self._woken = True
            self._changed.notify()

    def close(self) -> None:
        """From now on `take` does not wait."""
        with self._changed:
            self.closed = True
            self._changed.notify()

    def take(self) -> Item | None:
        with self._changed:
            self._changed.wait_for(lambda: self._item is not None or self._woken or self.closed)
            item, self._item, self._woken = self._item, None, False
            return item
