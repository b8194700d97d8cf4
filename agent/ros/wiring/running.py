"""Runs the node until it is told to stop."""

import gc
import signal
from collections.abc import Sequence
from contextlib import ExitStack

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from exgate.agent.ros.parameters import Parameters
from exgate.agent.ros.wiring.node import ExgateNode
from exgate.agent.ros.wiring.transport import make_room_for_frames
from exgate.errors import InputError
from exgate.symbolic.language.loader import Plugins


def run_node(defaults: Parameters, ros_arguments: Sequence[str] = (), functions: Plugins = ()) -> None:
    """Returns after SIGINT or SIGTERM. A node that cannot autostart raises the reason, and does not wait."""
    signals: list[int] = []
    with ExitStack() as stack:
        # rclpy's own handlers would take ROS away from under a frame that is being answered.
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, lambda number, _: signals.append(number)))
        make_room_for_frames()
        try:
            rclpy.init(args=["exgate", *ros_arguments], signal_handler_options=SignalHandlerOptions.NO)
        except Exception as error:  # these classes are private to rclpy
            raise InputError(f"ROS does not take these arguments: {str(error).strip()}") from None
        stack.callback(rclpy.try_shutdown)
        node = ExgateNode(defaults, functions)
        stack.callback(node.destroy_node)
        if node.autostart:
            node.start()
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        gc.freeze()  # or the collector would walk all the libraries now and then, and delay a frame
        while not signals and rclpy.ok():
            try:
                executor.spin_once()
            except Exception as error:  # such as a message whose text is not UTF-8
                node.health.report("node", error)
