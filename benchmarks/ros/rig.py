"""Starts the node and cameras as processes, and listens to them. It needs rclpy, so it runs in the ROS venv."""

import json
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

PATIENCE = 40.0  # seconds, for a busy machine


class Rig:
    """`results` and `actions` hold the node's JSON. A result also has its `stamp`, and when it `arrived` here."""

    def __init__(self, name: str = "/exgate") -> None:
        rclpy.init(args=[])
        self.name, self.node = name, rclpy.create_node("rig")
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.results: list[dict[str, Any]] = []
        self.actions: list[dict[str, Any]] = []
        self.cues: list[str] = []
        self.statuses: list[dict[str, Any]] = []
        self._processes: list[subprocess.Popen[bytes]] = []
        self._publishers: dict[str, Any] = {}
        self._clients: dict[str, Any] = {}
        listen = self.node.create_subscription
        latched = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.listen_for_results(name, self.results)
        listen(String, f"{name}/actions", lambda message: self.actions.append(json.loads(message.data)), 1000)
        listen(String, f"{name}/active_cue", lambda message: self.cues.append(message.data), latched)
        listen(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            self.stop(process)
        self.node.destroy_node()
        rclpy.shutdown()

    @property
    def status(self) -> dict[str, Any]:
        """The latest diagnostics: its `level`, its `message` and its values."""
        return self.statuses[-1] if self.statuses else defaultdict(str)

    def start(self, module: str, *arguments: object, **options: Any) -> subprocess.Popen[bytes]:
        self._processes.append(subprocess.Popen([sys.executable, "-m", module, *map(str, arguments)], **options))
        return self._processes[-1]

    def start_node(self, *arguments: object, **options: Any) -> subprocess.Popen[bytes]:
        return self.start("exgate", "ros", *arguments, **options)

    def start_camera(self, *arguments: object, **options: Any) -> subprocess.Popen[bytes]:
        return self.start("benchmarks.ros.camera", *arguments, **options)

    def stop(self, process: subprocess.Popen[bytes]) -> int:
        process.terminate()
        try:
            return process.wait(PATIENCE)
        finally:
            process.kill()

    def until(self, holds: Callable[[], Any], what: str = "") -> Any:
        deadline = time.monotonic() + PATIENCE
        while not (found := holds()):
            assert time.monotonic() < deadline, f"waited in vain for {what or 'this'}; diagnostics: {self.status}"
            self.executor.spin_once(0.05)
        return found

    def wait(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self.executor.spin_once(left)

    def next_results(self, count: int) -> list[dict[str, Any]]:
        """Those of frames that are taken from now on."""
        now, known = time.time_ns(), len(self.results)

        def later() -> list[dict[str, Any]]:
            return [result for result in self.results[known:] if result["stamp"] > now]

        self.until(lambda: len(later()) >= count, f"{count} results")
        return later()

    def until_said(self, words: str) -> dict[str, Any]:
        self.until(lambda: words in self.status["message"], f"diagnostics that say '{words}'")
        return self.status

    def publish(self, topic: str, message: Any) -> None:
        """Text goes out as a String. The first message on a topic waits until the node listens."""
        message = String(data=message) if isinstance(message, str) else message
        if topic not in self._publishers:
            name = topic if topic.startswith("/") else f"{self.name}/{topic}"
            self._publishers[topic] = self.node.create_publisher(type(message), name, 100)
            self.until(self._publishers[topic].get_subscription_count, f"a subscriber to {name}")
            self.wait(0.2)  # the node learns of the publisher a moment after the publisher learns of it
        self._publishers[topic].publish(message)

    def call(self, kind: Any, service: str, **request: Any) -> Any:
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, f"{self.name}/{service}")
        client = self._clients[service]
        self.until(client.service_is_ready, service)
        future = client.call_async(kind.Request(**request))
        self.until(future.done, f"the answer of {service}")
        return future.result()

    def set(self, name: str, value: Any) -> Any:
        parameter = Parameter(name, value=str(value) if isinstance(value, Path) else value).to_parameter_msg()
        return self.call(SetParameters, "set_parameters", parameters=[parameter]).results[0]

    def listen_for_results(self, name: str, results: list[dict[str, Any]]) -> None:
        def keep(message: Any) -> None:
            arrived, result = time.time_ns(), json.loads(message.data)
            stamp = result["header"]["stamp"]
            results.append(result | {"stamp": stamp["sec"] * 10**9 + stamp["nanosec"], "arrived": arrived})

        self.node.create_subscription(String, f"{name}/percepts", keep, 1000)

    def _on_diagnostics(self, message: Any) -> None:
        (status,) = message.status
        about = {"name": status.name, "level": ord(status.level), "message": status.message, "at": time.monotonic()}
        self.statuses.append(defaultdict(str, about | {pair.key: pair.value for pair in status.values}))
