"""Makes the inputs that features.toml names. Each function is given a size, works in an empty folder, and names a path.

Usage: NAME SIZE FOLDER
"""

import csv
import os
import sys
from itertools import cycle, islice
from pathlib import Path
from random import Random

import av
import numpy as np
from PIL import Image
from rosbags import rosbag2

from benchmarks.tools_speed.project import write_project
from exgate.agent.trace.writing import trace_file
from exgate.perception.cameras.sources.bag import standard_types
from exgate.scenarios import Simulation, load_scenario
from exgate.scenarios.authoring.starter import write_starter

SEED = 7
VGA = (640, 480)


def patrol(count):
    return Path(__file__).parents[1] / "report" / "patrol.yaml"


def trace(ticks):
    with trace_file(Path("run")) as observe:
        Simulation(load_scenario(patrol(ticks), [f"max_ticks={ticks}"])).run(SEED, [observe])
    return "run"


def project(rules):
    """The starter, or the project of 200 rules that the tools' own benchmark has."""
    Path("project").mkdir()
    (write_project if rules == 200 else write_starter)(Path("project"))
    return "project"


def roads(count):
    """Rules that find what can be reached from one town, over so many roads."""
    random = Random(SEED)
    towns = [(random.randrange(count // 3), random.randrange(count // 3)) for _ in range(count)]
    Path("roads.yaml").write_text(
        "types: {road: {start: int, end: int}, reached: {town: int}}\n"
        "rules:\n"
        "  - name: drive\n"
        "    when: [reached: {town: $a}, road: {start: $a, end: $b}]\n"
        "    then: [derive: {reached: {town: $b}}]\n"
        f"facts:\n  - reached: {{town: {towns[0][0]}}}\n"
        + "".join(f"  - road: {{start: {start}, end: {end}}}\n" for start, end in towns)
    )
    return "roads.yaml"


def photos(count):
    """Street and indoor scenes as VGA JPEG files."""
    Path("photos").mkdir()
    for number, picture in enumerate(_scenes(count)):
        picture.save(f"photos/{number}.jpg", quality=90)
    return "photos"


def video(frames):
    """H.264 in VGA at 30 Hz: a slow pan over another scene each second."""
    with av.open("video.mp4", "w") as file:
        stream = file.add_stream("libx264", rate=30, width=VGA[0], height=VGA[1], options={"preset": "ultrafast"})
        pans = (np.roll(scene, 2 * step, axis=1) for scene in map(np.asarray, _scenes(frames)) for step in range(30))
        for picture in islice(pans, frames):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
        file.mux(stream.encode())
    return "video.mp4"


def bag(frames):
    """A ROS 2 bag in MCAP, of a VGA camera's JPEG frames."""
    store, kind = standard_types(ros1=False), "sensor_msgs/msg/CompressedImage"
    header, time, image = (store.types[name] for name in ("std_msgs/msg/Header", "builtin_interfaces/msg/Time", kind))
    with rosbag2.Writer("bag", version=8, storage_plugin=rosbag2.StoragePlugin.MCAP) as writer:
        connection = writer.add_connection("/camera/compressed", kind, typestore=store)
        for number, file in zip(range(1, frames + 1), cycle(sorted(Path(photos(min(frames, 50))).iterdir()))):
            stamp = number * 10**9 // 30
            message = image(header(time(*divmod(stamp, 10**9)), "camera"), "jpeg", np.fromfile(file, np.uint8))
            writer.write(connection, stamp, store.serialize_cdr(message, kind))
    return "bag"


def cifar(count):
    """So many training pictures of CIFAR-10, and as many test pictures."""
    whole, random = np.load(_data("cifar10.npz")), np.random.default_rng(SEED)
    parts = {name: whole[name] for name in ("classes", "categories")}
    for split in ("train", "test"):
        chosen = random.choice(len(whole[f"y_{split}"]), count, replace=False)
        parts |= {f"{axis}_{split}": whole[f"{axis}_{split}"][chosen] for axis in "xy"}
    np.savez("cifar.npz", **parts)
    return "cifar.npz"


def objects(scenes):
    """To compose scenes of."""
    return cifar(200)


def fixations(pictures):
    return _table("osie", "fixations.csv", pictures)


def captions(pictures):
    return _table("flickr8k", "captions.csv", pictures)


def questions(pictures):
    return _table("daquar", "questions.csv", pictures)


def _table(data_set, name, pictures):
    """The rows of a data set's first pictures, with no split."""
    with _data(data_set, name).open(newline="") as file:
        rows = list(csv.DictReader(file))
    kept = set(islice(dict.fromkeys(row["image"] for row in rows), pictures))
    with Path(name).open("w", newline="") as file:
        writer = csv.DictWriter(file, [column for column in rows[0] if column != "split"], extrasaction="ignore")
        writer.writeheader()
        writer.writerows(row for row in rows if row["image"] in kept)
    Path("images").symlink_to(_data(data_set, "images"))
    return name


def _scenes(count):
    for path in islice(cycle(sorted(_data("coco_boxes", "images").iterdir())), count):
        yield Image.open(path).convert("RGB").resize(VGA)


def _data(*parts):
    if "EXGATE_DATA" not in os.environ:
        sys.exit("set EXGATE_DATA to the folder of the public data sets.")
    return Path(os.environ["EXGATE_DATA"], *parts)


if __name__ == "__main__":
    name, size, folder = sys.argv[1:]
    Path(folder).mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    Path("path").write_text(str(Path(globals()[name](int(size))).absolute()))
