"""Runs a program's text, and prints the seconds that ONNX Runtime took in it: on the clock, and of CPU."""

import sys
import time
from functools import wraps
from threading import Lock

from onnxruntime import InferenceSession


class Clock:
    """It runs while any thread is inside."""

    def __init__(self):
        self.seconds = [0.0, 0.0]
        self._inside, self._lock = 0, Lock()

    def around(self, function):
        @wraps(function)
        def timed(*arguments, **options):
            self._cross(+1)
            try:
                return function(*arguments, **options)
            finally:
                self._cross(-1)

        return timed

    def _cross(self, step):
        with self._lock:
            self._inside += step
            if self._inside == max(step, 0):
                self.seconds[0] -= step * time.perf_counter()
                self.seconds[1] -= step * time.process_time()


if __name__ == "__main__":
    clock = Clock()
    for name in ("__init__", "run", "run_with_iobinding"):
        setattr(InferenceSession, name, clock.around(getattr(InferenceSession, name)))
    exec(sys.argv[1], {"__name__": "__main__"})
    print(clock.seconds)
