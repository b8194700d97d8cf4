"""The lifecycle node: its parameters, its inputs, and what each transition makes and lets go of."""

import time
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import String
from std_srvs.srv import Trigger

from exgate.agent.ros.parameters import Parameters
from exgate.agent.ros.wiring.diagnostics import Diagnostics
from exgate.agent.ros.wiring.outputs import Publishers
from exgate.agent.ros.wiring.worker import Worker
from exgate.agent.ros.work.live_agent import LiveAgent
from exgate.agent.ros.work.pipeline import Pipeline
from exgate.errors import RunError
from exgate.symbolic.language.loader import Plugins

CHECKS_A_SECOND = 4
WAITING_MESSAGES = 1000
STUCK_AFTER = 10.0  # seconds on one frame
SUCCESS, FAILURE = TransitionCallbackReturn.SUCCESS, TransitionCallbackReturn.FAILURE


class ExgateNode(LifecycleNode):  # type: ignore[misc]
    """Spin it on a single-threaded executor. `defaults` are parameters, and those given to ROS replace them.

    Plug-in `functions` are no parameter, since anyone on the network can set those.
    """

    def __init__(self, defaults: Parameters, functions: Plugins = (), **options: Any) -> None:
        super().__init__("exgate", **options)
        self._failures: list[Exception] | None = None  # a list while `start` is there to raise them
        self._functions = functions
        self._diagnostics = Diagnostics(self)
        self.health = self._diagnostics.health
        self._state = "unconfigured"
        self._configured = ExitStack()
        self._pipeline: Pipeline | None = None
        self._worker: Worker | None = None
        for name, value in defaults:
            # Untyped, so that a whole number will do for a rate. `Parameters` checks the values.
            descriptor = ParameterDescriptor(description=Parameters.model_fields[name].description, dynamic_typing=True)
            self.declare_parameter(name, value, descriptor)
        self._first = self._declared()
        self.autostart = self._first.autostart
        self.add_on_set_parameters_callback(self._on_parameters)
        self._checks = 0
        # On the steady clock, so that a paused simulation does not silence it.
        self.create_timer(1 / CHECKS_A_SECOND, self._check, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def start(self) -> None:
        """Configures and activates, or raises the reason."""
        failures = self._failures = []
        started = self.trigger_configure() == SUCCESS and self.trigger_activate() == SUCCESS
        self._failures = None
        if not started:
            raise failures[0] if failures else RunError("the node could not be activated.")

    def on_configure(self, state: Any) -> Any:
        try:
            self._configure()
        except Exception as error:  # rclpy would swallow it without a word
            if self._failures is None:
                self.health.report("configure", error, lasting=True)
            else:
                self._failures.append(error)
            self._release()
            return FAILURE
        self.health.clear("configure")
        self._state = "inactive"
        return SUCCESS

    def on_activate(self, state: Any) -> Any:
        assert self._pipeline
        self._outputs.announce(self._pipeline.sight)
        self._worker = Worker(self, self._pipeline, self._outputs, self.health)
        self._state = "active"
        self.get_logger().info(
            f"looking at {self._worker.camera.topic}; results on {self.resolve_topic_name('~/percepts')}"
        )
        return SUCCESS

    def on_deactivate(self, state: Any) -> Any:
        self._stop_working()
        self._state = "inactive"
        return SUCCESS

    def on_cleanup(self, state: Any) -> Any:
        self._release()
        return SUCCESS

    on_error = on_cleanup

    def on_shutdown(self, state: Any) -> Any:
        self._release()
        self._state = "finalized"
        return SUCCESS

    def destroy_node(self) -> None:
        self._release()
        super().destroy_node()

    def _declared(self) -> Parameters:
        return Parameters().changed({name: self.get_parameter(name).value for name in Parameters.model_fields})

    def _configure(self) -> None:
        pipeline = Pipeline(self._declared(), self.health, self.get_fully_qualified_name(), self._functions)
        self._pipeline = pipeline
        self._configured.callback(pipeline.close)
        self._outputs = Publishers(self, self._dropped, is_agent=pipeline.agent is not None)
        self._configured.callback(self._outputs.close)
        self._configured.callback(self.destroy_service, self.create_service(Trigger, "~/reload", self._on_reload))
        self._listen(String, "~/cue", lambda message: self.set_parameters([Parameter("cue", value=message.data)]))
        if pipeline.agent:
            self._listen_for(pipeline.agent)

    def _listen_for(self, agent: LiveAgent) -> None:
        self._listen(String, "~/goal", lambda message: agent.inbox.put("goal", message.data))
        self._listen(String, "~/facts", lambda message: agent.inbox.put("facts", message.data))
        try:
            from nav_msgs.msg import Odometry
        except ImportError:
            self.get_logger().warning("nav_msgs is not installed, so odometry is not read. Send a pose as a fact.")
        else:
            self._listen(
                Odometry, "odom", lambda message: setattr(agent, "odometry", message.pose.pose), qos_profile_sensor_data
            )
        if agent.trace:
            self.get_logger().info(f"trace: {agent.trace.folder}")

    def _listen(self, kind: Any, topic: str, callback: Any, qos: Any = WAITING_MESSAGES) -> None:
        self._configured.callback(self.destroy_subscription, self.create_subscription(kind, topic, callback, qos))

    def _stop_working(self) -> None:
        if self._worker:
            self._worker.stop()
        self._worker = None

    def _release(self) -> None:
        self._stop_working()
        self._configured.close()
        self._pipeline, self._state = None, "unconfigured"
        self.health.clear("trace")

    def _dropped(self) -> int:
        return self._worker.camera.dropped if self._worker else 0

    def _on_parameters(self, parameters: list[Any]) -> Any:
        refusal = self._change({one.name: one.value for one in parameters if one.name in Parameters.model_fields})
        return SetParametersResult(successful=not refusal, reason=refusal)

    def _on_reload(self, request: Any, response: Any) -> Any:
        assert self._pipeline
        refusal = self._change(self._pipeline.parameters.model_dump(include={"model", "rules"}))
        response.success, response.message = not refusal, refusal or "reloaded"
        return response

    def _change(self, values: Mapping[str, Any]) -> str:
        """Why it was refused, in which case all stays as it was; or else nothing."""
        topic = "cue" if list(values) == ["cue"] else "reload" if values.keys() & {"model", "rules"} else "parameter"
        try:
            self._first.require_near(values.get("rules", ""))
            if self._pipeline:
                self._pipeline.change(values)
            else:
                self._declared().changed(values)
        except Exception as error:  # the caller waits for an answer, whatever went wrong
            self.health.report(topic, error)
            return str(error) or repr(error)
        if self._pipeline and self._worker:
            self._outputs.announce(self._pipeline.sight)
        if self._pipeline and topic == "reload":
            self.get_logger().info(f"loaded {' and '.join(str(value) for value in values.values() if value)}")
        self.health.clear(topic)
        return ""

    def _check(self) -> None:
        values: dict[str, object] = {}
        if pipeline := self._pipeline:
            values = pipeline.parameters.model_dump(include={"model", "rules" if pipeline.agent else "cue"})
            if pipeline.agent:
                values["tick"] = pipeline.agent.agent.engine.tick
                values["trace"] = trace.folder if (trace := pipeline.agent.trace) else ""
        if pipeline and (worker := self._worker):
            worker.camera.check(pipeline.parameters)
            values |= worker.camera.values()
            if time.perf_counter() - (worker.busy_since or float("inf")) > STUCK_AFTER:
                self.health.report("node", f"one frame has taken more than {STUCK_AFTER:g} s.")
            if pipeline.agent and self._checks > CHECKS_A_SECOND and not self.get_clock().now().nanoseconds:
                self.health.report("time", "use_sim_time is set, but nothing has come on /clock.", "warn")
        self._checks += 1
        if self._checks % CHECKS_A_SECOND == 0:
            self._diagnostics.publish(self._state, values)
