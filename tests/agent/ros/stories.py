"""What happens to a real node. Each story runs in the ROS venv, which has no pytest: `python -m ... STORY FOLDER`."""

import json
import shutil
import statistics
import subprocess
import sys
import time
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import DescribeParameters
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger

from benchmarks.ros.rig import Rig
from exgate.agent.ros.wiring.transport import has_room
from exgate.perception.runtime.folder import find_model

OK, WARN, ERROR = 0, 1, 2
SMALL = ("--size", 160, 120)


def delay(results):
    return statistics.median(result["arrived"] - result["stamp"] for result in results) / 1e9


def cameras_come_and_go(folder):
    assert find_spec("torch") is None
    with Rig() as rig:
        node = rig.start_node("--model", "cifar10", "--cue", "animals", "--ros-args", "-p", "frame_timeout:=0.5")
        other = rig.start_camera("--topic", "/front/image_raw", "--rate", 1, *SMALL)
        said = rig.until_said("/front/image_raw")
        assert (said["level"], rig.results) == (WARN, [])
        assert "no frames on /image" in said["message"]
        other.terminate()

        for arguments, frame_id, reliability in [
            ((), "camera-640-rgb8", "reliable"),
            (("--best-effort", "--encoding", "bgr8"), "camera-640-bgr8", "best_effort"),
            (("--encoding", "jpeg", "--size", 1280, 720), "camera-1280-jpeg", "reliable"),
        ]:
            camera = rig.start_camera(*arguments)
            results = rig.next_results(30 if has_room() else 2)
            assert {result["header"]["frame_id"] for result in results} == {frame_id}
            assert all(result["cues"] == ["animals"] == [result["percepts"][0]["cue"]] for result in results)
            if reliability == "best_effort" and has_room():  # by shared memory, more than 60 would have been lost
                assert results[-1]["dropped"] - results[0]["dropped"] < 30
            rig.until(lambda reliability=reliability: rig.status["reliability"] == reliability, reliability)
            rig.stop(camera)

        # Ten times too fast, and a hundred times for a node that may look three times a second.
        rig.start_camera("--rate", 300)
        assert delay(rig.next_results(100)) < 0.5
        assert rig.set("max_rate", 3).successful
        results = rig.next_results(5)[1:]
        assert delay(results) < 0.3
        assert all(later["dropped"] > earlier["dropped"] for earlier, later in pairwise(results))
        assert rig.stop(node) == 0
        beats = [later["at"] - earlier["at"] for earlier, later in pairwise(rig.statuses)]
        assert 0.8 < statistics.median(beats) < 1.2


def cues_change_and_bad_input_is_survived(folder):
    model = shutil.copytree(find_model("cifar10"), folder / "model")
    with Rig("/robot/eyes") as rig:
        remaps = ["-r", "__ns:=/robot", "-r", "__node:=eyes", "-r", "image:=camera/color"]
        rig.start_node("--ros-args", *remaps, "--", "--model", model)
        rig.start_camera("--topic", "/robot/camera/color", *SMALL)
        assert rig.next_results(1)[0]["cues"] == []

        for text, cues in [("vehicles", ["vehicles"]), ("animals, vehicles", ["animals", "vehicles"]), ("", [])]:
            rig.publish("cue", text)
            rig.until(lambda cues=cues: rig.cues[-1:] == [",".join(cues)], "the cue's acknowledgement")
            assert rig.next_results(1)[0]["cues"] == cues
        assert rig.set("cue", "animals").successful
        assert rig.next_results(1)[0]["cues"] == ["animals"]

        rig.publish("cue", "vehicels")
        assert "That is a class" in rig.set("cue", "dog").reason
        rig.publish("/robot/camera/color", Image(width=4, height=4, step=8, encoding="16UC1", data=bytes(32)))
        rig.until(lambda: rig.status["cue problems"] == "2", "both unknown cues")
        while "depth image" not in rig.status["message"]:  # a newer frame may replace it
            rig.publish("/robot/camera/color", Image(width=4, height=4, step=8, encoding="16UC1", data=bytes(32)))
            rig.wait(0.1)
        assert (rig.status["level"], rig.status["name"]) == (ERROR, "robot/eyes")

        (model / "model.onnx").write_text("half copied")
        answer = rig.call(Trigger, "reload")
        assert not answer.success
        assert "model.onnx" in answer.message
        assert "no category 'animals'" in rig.set("model", "rescue").reason
        assert not rig.set("max_rate", "fast").successful
        assert rig.next_results(1)[0]["cues"] == ["animals"]

        assert rig.set("cue", "").successful
        assert rig.set("model", "rescue").successful
        assert rig.set("cue", "person").successful
        assert rig.next_results(1)[0]["percepts"][0]["category"] == "person"
        for result in rig.results:
            assert [percept["cue"] for percept in result["percepts"] if percept["cue"]] == result["cues"]


def a_manager_drives_the_lifecycle(folder):
    (folder / "parameters.yaml").write_text("/**:\n  ros__parameters: {autostart: false, model: nowhere}\n")
    with Rig() as rig:
        failing = rig.start_node("--model", "nowhere", "--ros-args", "-r", "__node:=other", stderr=subprocess.PIPE)
        rig.start_node("--topic", "/lens", "--ros-args", "--params-file", folder / "parameters.yaml")
        rig.start_camera("--topic", "/lens", *SMALL)
        complaint = failing.communicate()[1].decode()
        assert failing.returncode == 2
        assert complaint.count("no model folder") == 1
        assert "Traceback" not in complaint

        def go(label):
            succeeded = rig.call(ChangeState, "change_state", transition=Transition(label=label)).success
            return succeeded, rig.call(GetState, "get_state").current_state.label

        def is_silent():
            rig.wait(0.2)
            known = len(rig.results)
            rig.wait(0.3)
            return len(rig.results) == known

        assert go("configure") == (False, "unconfigured")
        rig.until_said("no model folder")
        assert (
            "shipped model"
            in rig.call(DescribeParameters, "describe_parameters", names=["model"]).descriptors[0].description
        )
        assert rig.set("model", "cifar10").successful
        assert go("configure") == (True, "inactive")
        assert is_silent()
        assert go("activate") == (True, "active")
        rig.next_results(2)
        assert go("deactivate") == (True, "inactive")
        assert is_silent()
        assert go("cleanup") == (True, "unconfigured")
        assert go("configure") == (True, "inactive")
        assert go("activate") == (True, "active")
        rig.next_results(2)
        assert go("shutdown") == (True, "finalized")
        assert is_silent()


def an_agent_searches_and_reports(folder):
    rules = folder / "rules.yaml"
    rules.write_text("include: [agent/search, agent/give-up: {patience: 100000}]\n")
    with Rig() as rig:
        node = rig.start_node("--model", "cifar10", "--rules", rules, "--trace", folder / "runs")
        rig.start_camera("--picture", folder / "ship.png", *SMALL)
        rig.next_results(1)

        def drive_to(x, y):
            odometry = Odometry()
            odometry.pose.pose.position.x, odometry.pose.pose.position.y = x, y
            rig.publish("/odom", odometry)

        def actions(name):
            return [action["arguments"] for action in rig.actions if action["name"] == name]

        drive_to(0.0, 0.0)
        rig.publish("facts", "place: {id: dock, x: 4, why: 2}")
        rig.publish("facts", json.dumps({"place": {"id": "dock", "x": 4, "y": 2}}))
        rig.publish("goal", "vehicles")
        assert rig.until(lambda: actions("go_to"), "a go_to")[0] == {"place": "dock"}
        rig.until(lambda: rig.cues[-1] == "vehicles", "the cue")
        assert rig.next_results(1)[0]["cues"] == ["vehicles"]
        rig.until(lambda: rig.status["facts problems"] == "1", "the bad fact")
        drive_to(4.1, 2.2)
        assert rig.until(lambda: actions("report"), "a report") == [
            {"label": "ship", "category": "vehicles", "place": "dock"}
        ]

        good = rules.read_text()
        rules.write_text(good + "rules: [{name: wave, when: [placce: {}], then: [add: {act: {name: wave}}]}]")
        assert "rules.yaml:2" in rig.call(Trigger, "reload").message
        assert "only from" in rig.set("rules", folder / ".." / "other.yaml").reason
        rig.next_results(1)
        rules.write_text(good + "rules: [{name: wave, when: [place: {id: dock}], then: [add: {act: {name: wave}}]}]")
        assert rig.call(Trigger, "reload").success
        rig.until(lambda: actions("wave"), "the new rule to meet the old fact")
        assert len(actions("report")) == 1
        assert rig.stop(node) == 0


def percepts_age_by_simulated_time(folder):
    (folder / "rules.yaml").write_text("""
        include: [agent]
        rules:
          - {name: seeing, when: [exists: {percept: {}}], then: [derive: {act: {name: seeing}}]}
          - {name: blind, when: [not: {percept: {}}], then: [derive: {act: {name: blind}}]}
    """)
    with Rig() as rig:
        options = ["-p", "use_sim_time:=true", "-p", "trace:=''"]
        rig.start_node("--model", "cifar10", "--rules", folder / "rules.yaml", "--ros-args", *options, cwd=folder)

        def at(seconds):
            """The action of a tick at that time."""
            clock = Clock()
            clock.clock.sec, clock.clock.nanosec = divmod(round(seconds * 1e9), 10**9)
            stamp = {"sec": clock.clock.sec, "nanosec": clock.clock.nanosec}
            rig.publish("/clock", clock)
            rig.until(lambda: rig.actions and rig.actions[-1]["header"]["stamp"] == stamp, f"a tick at {seconds}")
            return rig.actions[-1]["name"]

        def show(seconds):
            frame, known = Image(width=4, height=4, step=4, encoding="mono8", data=bytes(16)), len(rig.results)
            frame.header.stamp.sec = seconds
            rig.publish("/image", frame)
            assert rig.until(lambda: rig.results[known:], "a result")[0]["stamp"] == seconds * 10**9

        def run_to(seconds):
            """Twice, since the timer passes over a turn in which a frame came."""
            clock = Clock()
            clock.clock.sec, clock.clock.nanosec = divmod(round((seconds - 0.2) * 1e9), 10**9)
            rig.publish("/clock", clock)
            rig.wait(0.3)
            return at(seconds)

        rig.until_said("nothing has come on /clock")
        assert run_to(100) == "blind"
        show(100)
        time.sleep(1.2)  # longer than a percept's life, but not by the node's clock
        assert run_to(100.6) == "seeing"
        assert at(101.1) == "blind"
        show(50)
        assert run_to(101.6) == "blind"
        rig.until_said("older than percept_lifetime")
        assert not (folder / "runs").exists()


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]))
