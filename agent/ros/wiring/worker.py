"""The thread that looks and ticks, so that a slow model never holds up cues, services or diagnostics."""

import time
from threading import Event, Thread
from typing import Any

from exgate.agent.ros.wiring.camera import Camera
from exgate.agent.ros.work.health import Health
from exgate.agent.ros.work.pipeline import Outputs, Pipeline


class Worker:
    """It lives for as long as the node is active."""

    def __init__(self, node: Any, pipeline: Pipeline, outputs: Outputs, health: Health) -> None:
        self.camera = Camera(node, health, pipeline.parameters)
        self.busy_since: float | None = None
        self._node, self._pipeline, self._outputs, self._health = node, pipeline, outputs, health
        self._received = 0
        self._timer = node.create_timer(1 / pipeline.parameters.tick_rate, self._on_timer) if pipeline.agent else None
        self._stopping = Event()
        self._thread = Thread(target=self._work, name="exgate-worker", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self.camera.close()
        if self._timer:
            self._node.destroy_timer(self._timer)
        self._thread.join()

    def _on_timer(self) -> None:
        """A frame brings its own tick, so the timer only asks for one when no frame has come."""
        if self._received == self.camera.received:
            self.camera.frames.wake()
        self._received = self.camera.received

    def _work(self) -> None:
        while True:
            arrival = self.camera.frames.take()
            if self._stopping.is_set():
                return
            start = self.busy_since = time.perf_counter()
            try:
                self._pipeline.handle(arrival, self._node.get_clock().now().nanoseconds, self._outputs)
            except Exception as error:  # whatever one frame does, the next is still looked at
                self._health.report("node", error)
            self.busy_since = None
            if rate := self._pipeline.parameters.max_rate:
                self._stopping.wait(start + 1 / rate - time.perf_counter())
