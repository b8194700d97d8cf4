"""Makes the engine sleep, re-plan, cache, index and sweep on programs far too small to need it."""

import random
from contextlib import ExitStack, contextmanager
from importlib import import_module
from unittest.mock import patch

CHOICES = {
    "joins.LARGE_BUCKET": [0, 0, 1],
    "joins.MAX_BLOCKS": [1, 2, 16],
    "matchers.FIRST_CREDIT": [1, 2],
    "matchers.MOST_CREDIT": [1, 2, 4],
    "tuning.MOST_CREDIT": [0, 1],
    "tuning.COSTLY": [0],
    "tuning.CACHE_ROWS_PER_FACT": [0.5, 4, 4],
    "network.FIRST_SWEEP": [0],
    "clock.FIRST_SWEEP": [0],
    "tables.SMALL": [0, 2],
    "joins.SMALL": [0, 2],
    "tables.FEW_CALLS": [0],
    "audiences.FIRST_TRY": [1, 2],
    "firing.MANY": [0, 0, 1],
    "matchers.SMALL_CROWD": [0, 1, 3, 8],
    "pacing.BATCH": [1, 3, 100, 100],
    "pacing.RUNS_BETWEEN_LOOKS": [1, 2],
    "pacing.WAITING_IN_A_RUN": [0],
    "buckets.LONGEST_LIST": [2],
    "table_code.LONGEST_LIST": [2],
}


@contextmanager
def low_thresholds(seed):
    pick = random.Random(seed).choice
    with ExitStack() as stack:
        for name, values in CHOICES.items():
            module, constant = name.split(".")
            stack.enter_context(patch.object(import_module(f"exgate.symbolic.engine.{module}"), constant, pick(values)))
        yield
