"""Starts sweeps in processes of their own, and reads their tables."""

import csv
import subprocess
import sys
import time
from pathlib import Path


def rows_of(folder):
    with Path(folder, "results.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def start_sweep(*arguments, **options):
    return subprocess.Popen([sys.executable, "-m", "exgate", "sweep", *map(str, arguments)], **options)


def wait_for_rows(folder, count, sweep):
    while not (Path(folder, "results.csv").exists() and len(rows_of(folder)) >= count):
        assert sweep.poll() is None
        time.sleep(0.02)
