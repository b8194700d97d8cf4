import io
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import av
import numpy as np
import pytest
from PIL import Image

from exgate.errors import InputError, RunError
from exgate.perception import Perception
from exgate.perception.cameras import read_frames
from tests.perception.cameras.footage import SECOND, flat, write_bag, write_video

RED, BLUE = flat((200, 0, 0)), flat((0, 0, 200))
DEPTH = np.ones((4, 4), np.uint16)


@pytest.mark.parametrize(("name", "storage"), [("one.bag", ""), ("two", "SQLITE3"), ("two", "MCAP")])
def test_a_bag_gives_its_only_camera_with_the_frames_own_stamps(tmp_path, name, storage):
    frames = [("/depth", 1, DEPTH, "16UC1"), ("/eye", 5 * SECOND + 7, RED, "rgb8"), ("/eye", 0, RED, "bgr8")]
    bag = write_bag(tmp_path / name, frames, storage)
    for path in [bag, *(bag.iterdir() if bag.is_dir() else ())]:
        first, second = read_frames(path)
        assert (first.topic, first.frame_id, first.stamp, first.recorded) == (
            "/eye",
            "lens",
            5 * SECOND + 7,
            1001 * SECOND,
        )
        assert second.stamp == 1002 * SECOND
        assert (first.picture.tolist(), second.picture.tolist()) == (RED.tolist(), BLUE.tolist())


def test_several_cameras_are_listed_and_a_compressed_copy_is_no_camera(tmp_path):
    frames = [(topic, 1, RED, "rgb8") for topic in ("/left", "/left/compressed", "/right")]
    assert [frame.topic for frame in read_frames(write_bag(tmp_path / "one.bag", frames[:2]))] == ["/left"]
    bag = write_bag(tmp_path / "two.bag", [*frames, ("/depth", 1, DEPTH, "16UC1")])
    assert [frame.topic for frame in read_frames(bag, topic="right")] == ["/right"]
    for topic, words in [
        (None, r"2 cameras. .*\n  /depth  16UC1  \(depth\)\n  /left  rgb8"),
        ("/rihgt", r"(?s)no frames on '/rihgt'.*/right"),
        ("/depth", r"/depth: this is a depth image"),
    ]:
        with pytest.raises(InputError, match=words):
            next(read_frames(bag, topic=topic))


def test_a_bad_frame_is_reported_and_the_others_keep_their_numbers(tmp_path):
    bag = write_bag(tmp_path / "a.bag", [("/eye", 1, RED, encoding) for encoding in ("rgb8", "rgba8", "rgb8")])
    errors = []
    assert [frame.index for frame in read_frames(bag, on_error=errors.append)] == [0, 2]
    assert "/eye, frame 1" in str(errors[0])
    assert [frame.index for frame in read_frames(bag, every=2)] == [0, 2]
    with pytest.raises(InputError, match="frame 1"):
        list(read_frames(bag))


@pytest.mark.parametrize("name", ["a.bag", "a.mcap", "a.db3", "a.mp4", "a.mkv"])
def test_missing_empty_and_damaged_files_are_named(tmp_path, name):
    for content in (None, b"", b"#ROSBAG V2.0\n" + bytes(50)):
        if content is not None:
            (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match=name):
            next(read_frames(tmp_path / name))


def test_a_video_keeps_its_uneven_stamps(tmp_path):
    frames = list(read_frames(write_video(tmp_path / "at 12:30.MP4", [RED, BLUE, RED], [0, 40, 1500])))
    assert [frame.seconds for frame in frames] == [0, 0.04, 1.5]
    assert np.abs(frames[1].picture.astype(int) - BLUE).max() < 8


def test_a_phone_video_is_turned_upright(tmp_path):
    picture = flat(0)
    picture[:, :16] = 255
    content = write_video(tmp_path / "a.mp4", [picture], [0]).read_bytes()
    matrix = content.index(b"tkhd") + 44
    clockwise = np.array([0, 1 << 16, 0, -1 << 16, 0, 0, 0, 0, 1 << 30], ">i4").tobytes()
    (tmp_path / "a.mp4").write_bytes(content[:matrix] + clockwise + content[matrix + 36 :])
    (frame,) = read_frames(tmp_path / "a.mp4")
    assert frame.picture.shape == (32, 24, 3)
    assert frame.picture[:12].min() > 200 > 50 > frame.picture[20:].max()


def test_a_folder_of_recordings_is_read_in_order(tmp_path):
    for number in (10, 9):
        write_video(tmp_path / f"part{number}.mkv", [RED], [0])
    assert [frame.source[-6:] for frame in read_frames(tmp_path)] == ["t9.mkv", "10.mkv"]


def test_numbered_pictures_come_in_order_and_hide_no_video(tmp_path):
    names = ["1.25.png", "1.5.png", "frame2.png", "frame10.png"]
    for name in names:
        Image.fromarray(RED).save(tmp_path / name)
    write_video(tmp_path / "clip.mkv", [RED], [0])
    assert [frame.source for frame in read_frames(tmp_path)] == [str(tmp_path / name) for name in [*names, "clip.mkv"]]


class MotionJpeg(BaseHTTPRequestHandler):
    """A camera of 500 frames a second. Each frame is as bright as its number."""

    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace;boundary=frame")
        self.end_headers()
        for number in range(60):
            Image.fromarray(flat(number)).save(file := io.BytesIO(), "JPEG", quality=100)
            self.wfile.write(b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % file.tell())
            self.wfile.write(file.getvalue() + b"\r\n")
            time.sleep(0.002)

    def log_message(self, *_):
        pass


def test_a_slow_reader_gets_a_cameras_newest_frame_and_not_its_password(monkeypatch):
    monkeypatch.delenv("http_proxy", raising=False)
    with HTTPServer(("127.0.0.1", 0), MotionJpeg) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        start, frames = time.time_ns(), []
        stream = read_frames(f"http://robot:secret@127.0.0.1:{server.server_port}/video?key=secret")
        with pytest.raises(RunError, match="/video: the camera stopped") as hung_up:
            frames.extend(time.sleep(0.05) or frame for frame in stream)
    assert "secret" not in str(hung_up.value)
    assert frames[-1].index == 59 > len(frames)
    assert all(abs(int(frame.picture[0, 0, 0]) - frame.index) <= 1 for frame in frames)
    assert start < frames[0].stamp <= frames[-1].stamp < time.time_ns()
    assert frames[0].source == f"http://127.0.0.1:{server.server_port}/video"


def test_a_device_is_opened_through_video4linux_and_keeps_its_own_stamps(tmp_path, monkeypatch):
    """A video file stands in for the device."""
    video, really_open, asked = write_video(tmp_path / "a.mkv", [RED, BLUE], [0, 250]), av.open, []
    with pytest.raises(InputError, match="camera:999: no such camera"):
        next(read_frames("camera:999"))
    monkeypatch.setattr("pathlib.Path.exists", lambda _: True)
    monkeypatch.setattr(av, "open", lambda name, format, **_: asked.append((name, format)) or really_open(str(video)))
    last = list(read_frames("camera:999"))[-1]
    assert (asked, last.index, last.seconds) == ([("/dev/video999", "v4l2")], 1, 0.25)


def test_threads_that_share_eyes_get_their_own_answers():
    eyes, random = Perception.load("rescue", threads=1), np.random.default_rng(0)
    cues = [None, *eyes.categories]
    jobs = [(random.integers(256, size=(6, 8, 3), dtype=np.uint8), cues[number % len(cues)]) for number in range(30)]
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(lambda job: eyes.see(job[0][..., ::-1], job[1], channels="bgr"), jobs))
    assert together == [eyes.see(*job) for job in jobs]


def test_a_title_that_is_not_utf_8_does_not_stop_a_video(tmp_path):
    path = write_video(tmp_path / "a.mkv", [flat(90)] * 2, [0, 40])
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"L\xe4\xfff"))
    assert len(list(read_frames(path))) == 2
