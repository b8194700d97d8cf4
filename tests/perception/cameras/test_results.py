import json

import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from exgate.perception import Percept
from exgate.perception.cameras import TimedFrame, read_frames
from exgate.perception.cameras.results.annotated_video import AnnotatedVideo
from exgate.perception.cameras.results.result_bag import ResultBag, vision_types
from tests.perception.cameras.footage import SECOND, flat, write_bag

# What ROS's own generator computes for vision_msgs 4. A hash covers each field's name, type and place, nested ones too.
UPSTREAM_HASHES = {
    "BoundingBox2D": "008eacbb0cf8f26e83795547bed013eec3675485ef386ec056d80eaaf1c1ce2f",
    "Classification": "f74db28d0eaef3afb78f48bf2161cd709a1383a0309d3454383b25be11345143",
    "LabelInfo": "3d37df4015cdf660cc851c51897f2acd957e1ca6205ba0a99aebffb9406b0783",
    "ObjectHypothesisWithPose": "41c12344c0396c48b81df12467c192d99b2a0eb1463c5c37194e4223251c80bc",
}
PERCEPTS = [
    Percept("seen", "ship", "vehicles", 0.5, (2, 4, 12, 10), "vehicles"),
    Percept("absent", None, "animals", 0.9, None, "animals"),
    Percept("seen", "truck", "vehicles", 0.75),
]


def read_back(path):
    topics = {}
    with AnyReader([path]) as reader:
        for connection, when, data in reader.messages():
            topics.setdefault(connection.topic, []).append((when, reader.deserialize(data, connection.msgtype)))
    return topics


def test_the_definitions_are_upstreams():
    types = vision_types()
    hashes = {name: types.hash_rihs01(f"vision_msgs/msg/{name}").removeprefix("RIHS01_") for name in UPSTREAM_HASHES}
    assert hashes == UPSTREAM_HASHES


def test_a_result_bag_holds_vision_msgs_with_the_frames_header_and_empty_results_too(tmp_path):
    frame = TimedFrame(flat(0), "in.bag", 0, 5 * SECOND + 7, "/eye", "lens", 9 * SECOND)
    bag = ResultBag(tmp_path / "out", ["ship", "truck"])
    bag.add(frame, ["vehicles", "animals"], PERCEPTS)
    bag.add(frame, ["animals"], PERCEPTS[1:2])
    bag.close()
    topics = read_back(tmp_path / "out")

    (when, found), (_, empty) = topics["/exgate/detections"]
    assert (when, found.header.stamp.sec, found.header.stamp.nanosec, found.header.frame_id) == (
        9 * SECOND,
        5,
        7,
        "lens",
    )
    boxes = [
        (one.bbox.center.position.x, one.bbox.center.position.y, one.bbox.size_x, one.bbox.size_y)
        for one in found.detections
    ]
    assert boxes == [(7, 7, 10, 6), (16, 12, 32, 24)]
    assert [one.results[0].hypothesis.class_id for one in found.detections] == ["ship", "truck"]
    assert empty.detections == []
    classes = [
        [(one.class_id, one.score) for one in message.results] for _, message in topics["/exgate/classification"]
    ]
    assert classes == [[("truck", 0.75), ("ship", 0.5)], []]
    ((_, labels),) = topics["/exgate/label_info"]
    assert [(one.class_id, one.class_name) for one in labels.class_map] == [(0, "ship"), (1, "truck")]
    assert json.loads(topics["/exgate/percepts"][1][1].data)["percepts"][0]["status"] == "absent"


@pytest.mark.parametrize("name", ["out.mp4", "out.webm"])
def test_a_video_keeps_its_timing_through_a_change_of_size_and_shows_the_box(tmp_path, name):
    video = AnnotatedVideo(tmp_path / name)
    for milliseconds, size in [(7000, (32, 24)), (7040, (15, 31)), (7500, (32, 24)), (0, (32, 24))]:
        video.add(TimedFrame(flat(0, *size), "", 0, milliseconds * 10**6), [], PERCEPTS)
    video.close()
    frames = list(read_frames(tmp_path / name))
    assert [frame.seconds for frame in frames] == [0, 0.04, 0.5, 1.5]
    red, green, _ = frames[0].picture[10 * 15 - 1, 7 * 15].astype(int)
    assert green > red + 60
    assert frames[0].picture[7 * 15, 7 * 15].max() < 20


def test_see_streams_a_bag_and_writes_both_outputs_once(exgate, tmp_path):
    bag = write_bag(tmp_path / "in", [("/eye", SECOND + number, flat(90), "rgb8") for number in range(5)])
    outputs = ("--video", tmp_path / "out.mkv", "--bag", tmp_path / "out.bag")
    outcome = exgate("see", "rescue", bag, "--cue", "person", "--every", 2, "--frames", 2, "--json", *outputs)
    lines = [json.loads(line) for line in outcome.out.splitlines()]
    assert [(line["frame"], line["header"]["stamp"]["nanosec"], line["cues"]) for line in lines] == [
        (0, 0, ["person"]),
        (2, 2, ["person"]),
    ]
    assert [json.loads(message.data) for _, message in read_back(tmp_path / "out.bag")["/exgate/percepts"]] == lines
    again = exgate("see", "rescue", bag, *outputs)
    assert (again.status, again.out) == (2, "")
    assert "exists already" in again.err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out.bag", "out.mkv"]


def test_ctrl_c_keeps_what_was_written(exgate, tmp_path, monkeypatch):
    def one_frame(*_, **__):
        yield TimedFrame(flat(90), "camera:0", 0, SECOND)
        raise KeyboardInterrupt

    monkeypatch.setattr("exgate.perception.cameras.read_frames", one_frame)
    assert exgate("see", "rescue", "camera:0", "--video", tmp_path / "out.mp4").status == 130
    assert len(list(read_frames(tmp_path / "out.mp4"))) == 1


def test_real_bags_give_percepts_or_the_right_refusal(exgate, data):
    bags = data / "bags" / "bags"
    only = json.loads(exgate("see", "rescue", bags / "aruco_images.bag", "--json").out)
    assert only["header"] == {"stamp": {"sec": 1491682360, "nanosec": 314066469}, "frame_id": "raspicam"}
    assert len(only["percepts"]) == 1
    for bag, suffix in (("raw", ""), ("compressed", "/compressed"), ("compressedDepth", "/compressedDepth")):
        depth = exgate("see", "rescue", bags / f"{bag}.bag", "--topic", f"/spot/depth/frontleft/image{suffix}")
        assert (depth.status, depth.out) == (2, "")
        assert "this is a depth image (16UC1" in depth.err
        unchosen = exgate("see", "rescue", bags / f"{bag}.bag").err
        assert ("depth image" if bag == "compressedDepth" else "3 cameras") in unchosen

    for camera in ("frontleft", "hand_mono", "hand_color"):
        topic = f"/spot/camera/{camera}/image"
        (raw,) = read_frames(bags / "raw.bag", topic=topic)
        (jpeg,) = read_frames(bags / "compressed.bag", topic=f"{topic}/compressed")
        difference = np.abs(raw.picture.astype(int) - jpeg.picture).mean()
        assert raw.stamp == jpeg.stamp
        assert difference < 6
        assert camera != "hand_color" or difference < np.abs(raw.picture.astype(int) - jpeg.picture[..., ::-1]).mean()
        assert exgate("see", "rescue", bags / "raw.bag", "--topic", topic).status == 0
