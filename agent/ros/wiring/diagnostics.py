"""Publishes the node's health on /diagnostics, and in its log."""

import socket
from collections.abc import Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from exgate.agent.ros.work.health import Health, Level

LEVELS = {"ok": DiagnosticStatus.OK, "warn": DiagnosticStatus.WARN, "error": DiagnosticStatus.ERROR}


class Diagnostics:
    def __init__(self, node: Any) -> None:
        self.health = Health(self._log)
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)

    def publish(self, state: str, values: Mapping[str, object]) -> None:
        status = self.health.status()
        pairs = {"state": state, **values, **status.values}
        message = DiagnosticArray()
        message.header.stamp = self._node.get_clock().now().to_msg()
        message.status = [
            DiagnosticStatus(
                level=LEVELS[status.level],
                name=self._node.get_fully_qualified_name().lstrip("/"),
                message=status.message or state,
                hardware_id=socket.gethostname(),
                values=[KeyValue(key=key, value=str(value)) for key, value in pairs.items()],
            )
        ]
        self._publisher.publish(message)

    def _log(self, level: Level, text: str) -> None:
        """rclpy ties a severity to each line that logs."""
        if level == "error":
            self._node.get_logger().error(text)
        else:
            self._node.get_logger().warning(text)
