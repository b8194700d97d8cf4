"""Joins the few sites that hear of the same new rows into one function, which saves a call for each."""

from __future__ import annotations

from typing import TYPE_CHECKING

from exgate.symbolic.engine.writer import Writer

if TYPE_CHECKING:
    from exgate.symbolic.engine.tables import Audience

MOST_SITES = 8


def fuse(audience: Audience) -> None:
    """Set `audience.fused`, if its sites all run their first, untuned code. Any change to them must unset it."""
    sites = [*audience.counting, *audience.acting]
    audience.patience *= 2
    audience.arrivals_left = audience.patience
    if len(sites) > MOST_SITES or not all(site.is_plain and site.run is site.compiled for site in sites):
        return
    if len(sites) == 1:
        audience.fused = sites[0].run
    elif sites:
        fused = Writer("on_arrival(rows, sign)")
        for site in sites:
            fused.lines += site.matcher.write(site, names=fused.names).source.split("\n")[1:]
        audience.fused = fused.build()
