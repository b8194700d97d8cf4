"""Chooses the frames that a page has room for."""

from collections.abc import Sequence

from exgate.agent.trace.records import Record

MOST_BYTES = 24_000_000


def kept_frames(ticks: Sequence[Record], room: int) -> dict[str, int]:
    """A number for each distinct thumbnail. When not all fit, those in which something was seen come first."""
    seen = {one["tick"] for tick in ticks for one in tick["percepts"] if one["status"] == "seen"}
    framed = [tick for tick in ticks if tick["frame"]]
    # With its bits reversed a count runs 0, 1/2, 1/4, 3/4, ..., so any beginning of this order is evenly spread.
    ranked = sorted(enumerate(framed), key=lambda one: (one[1]["tick"] not in seen, f"{one[0]:032b}"[::-1]))
    kept: dict[str, int] = {}
    for _, tick in ranked:
        if (thumbnail := tick["frame"]["thumbnail"]) not in kept and (room := room - len(thumbnail)) >= 0:
            kept[thumbnail] = len(kept)
    return kept
