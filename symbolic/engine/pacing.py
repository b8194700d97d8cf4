"""Breaks a run into batches, between which the limits are looked at, and keeps the garbage collector out of it."""

import gc

from exgate.symbolic.engine.limits import check_sizes
from exgate.symbolic.engine.network import Network

BATCH = 8192  # firings between two looks at the limits
MANY_OBJECTS = 20_000  # made by one run
RUNS_BETWEEN_LOOKS = 256
WAITING_IN_A_RUN = 100_000  # matches of a rule that are left unswept while it may yet get its turn


def fire_in_batches(network: Network, most: int) -> int:
    """Returns how many fired."""
    network.is_halted = False
    # Firing makes no reference cycles, so the collector would only walk the new facts again and again.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        fired = batch = network.fire(most if most < BATCH else BATCH)
        while batch == BATCH and fired < most and not network.is_halted:
            _look(network, WAITING_IN_A_RUN)
            fired += (batch := network.fire(min(most - fired, BATCH)))
    finally:
        if was_collecting:
            if gc.get_count()[0] > MANY_OBJECTS and not gc.get_freeze_count():
                gc.freeze()  # with the next line, this moves them to the oldest generation without a walk
                gc.unfreeze()
            gc.enable()
    network.runs += 1
    if network.runs % RUNS_BETWEEN_LOOKS == 0 or network.clock.last_id > network.ids_at_look + BATCH:
        _look(network, 0)
    return fired


def _look(network: Network, waiting_allowed: int) -> None:
    network.sweep(waiting_allowed)
    network.ids_at_look = network.clock.last_id
    check_sizes(network)
