"""FFmpeg, which names the same layouts, is the oracle."""

import io
from types import SimpleNamespace

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from exgate.errors import InputError
from exgate.perception.cameras import decode_message
from exgate.perception.cameras.messages.decoding import ENCODINGS

ROWS, COLUMNS = np.mgrid[:48, :64]
SCENE = np.stack([40 + 3 * COLUMNS, 200 - 2 * ROWS - COLUMNS, 30 + 2 * ROWS], -1).astype(np.uint8)

FFMPEG_NAMES = {
    **{"rgb8": "rgb24", "bgr8": "bgr24", "8UC3": "bgr24", "rgba8": "rgba", "bgra8": "bgra"},
    **{"rgb16": "rgb48le", "bgr16": "bgr48be", "rgba16": "rgba64be", "bgra16": "bgra64le"},
    **{"uyvy": "uyvy422", "yuv422": "uyvy422", "yuyv": "yuyv422", "yuv422_yuy2": "yuyv422"},
    **{"nv12": "nv12", "nv21": "nv21", "nv24": "nv24"},
}


def raw(encoding, data, step, *, big=False, size=SCENE.shape[1::-1]):
    return SimpleNamespace(encoding=encoding, width=size[0], height=size[1], step=step, is_bigendian=big, data=data)


def compressed(pixels, format, kind="PNG", **options):
    Image.fromarray(pixels).save(file := io.BytesIO(), kind, **options)
    return SimpleNamespace(format=format, data=file.getvalue())


def error_of(picture, expected=SCENE):
    assert (picture.shape, picture.dtype) == (expected.shape, np.uint8)
    return np.abs(picture.astype(int) - expected).max()


def mosaic(cell):
    channels = np.array(["rgb".index(colour) for colour in cell]).reshape(2, 2)
    return SCENE[ROWS, COLUMNS, channels[ROWS % 2, COLUMNS % 2]]


@pytest.mark.parametrize("padding", [0, 6])
@pytest.mark.parametrize("encoding", FFMPEG_NAMES)
def test_what_ffmpeg_encodes_comes_back(encoding, padding):
    name = FFMPEG_NAMES[encoding]
    frame = av.VideoFrame.from_ndarray(SCENE).reformat(format=name)
    length = 64 * frame.format.padded_bits_per_pixel // 8 if len(frame.planes) == 1 else 64
    data = b""
    for number, plane in enumerate(frame.planes):
        factor = 2 if number and name == "nv24" else 1
        rows = np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[: plane.height, : length * factor]
        data += np.pad(rows, ((0, 0), (0, padding * factor)), constant_values=255).tobytes()
    picture = decode_message(raw(encoding, data, length + padding, big=name.endswith("be")))
    assert error_of(picture) <= (1 if encoding[:3] in ("rgb", "bgr", "8UC") else 5)


@pytest.mark.parametrize("cell", ["rggb", "bggr", "gbrg", "grbg"])
def test_a_bayer_mosaic_gives_its_colours(cell):
    eight = decode_message(raw(f"bayer_{cell}8", mosaic(cell).tobytes(), 64))
    assert error_of(eight) <= 4
    assert (
        error_of(decode_message(raw(f"bayer_{cell}16", (mosaic(cell).astype("<u2") << 8).tobytes(), 128)), eight) == 0
    )
    assert error_of(decode_message(compressed(mosaic(cell), f"bayer_{cell}8; png compressed ")), eight) == 0


def test_mono_is_grey_in_either_byte_order():
    grey = SCENE[..., 0]
    wide = grey.astype(np.uint16) << 8 | 7
    for message in (
        raw("mono8", grey.tobytes(), 64, big=True),  # as Spot's driver sets it
        raw("mono16", wide.astype("<u2").tobytes(), 128),
        raw("mono16", wide.astype(">u2").tobytes(), 128, big=True),
        compressed(wide, "mono16; png compressed "),
        compressed(grey, "png"),
    ):
        assert error_of(decode_message(message, "/depth_camera/ir/image"), SCENE[..., [0, 0, 0]]) == 0


def test_compressed_frames_keep_their_colours_and_are_not_turned():
    turned = Image.Exif()
    turned[274] = 6
    for format in ("jpg", "jpeg", "", "rgb8; jpeg compressed bgr8", "bgr8; jpeg compressed bgr8"):
        assert error_of(decode_message(compressed(SCENE, format, "JPEG", quality=98, exif=turned))) <= 6
    assert error_of(decode_message(compressed(SCENE[..., ::-1], "rgb8; png compressed rgb8"))) == 0


def test_an_empty_alpha_channel_hides_nothing():
    assert error_of(decode_message(raw("rgba8", np.pad(SCENE, ((0, 0), (0, 0), (0, 1))).tobytes(), 256))) == 0


@pytest.mark.parametrize(
    ("message", "topic", "words"),
    [
        (raw("16UC1", bytes(6144), 128), "", r"depth image \(16UC1\)"),
        (raw("32FC1", bytes(12288), 256), "", r"depth image \(32FC1\)"),
        (raw("mono16", bytes(6144), 128), "/camera/aligned_depth_to_color/image_raw", "depth image"),
        (compressed(SCENE, "32FC1; compressedDepth png"), "", "depth image"),
        (raw("rgb9", b"", 0), "", "Did you mean 'rgb8'"),
        (raw("rgb8", SCENE.tobytes()[:-5], 192), "", "cut short by 5 bytes"),
        (raw("rgb8", SCENE.tobytes(), 64), "", "need 192 bytes, but its step is 64"),
        (raw("rgb8", b"", 0, size=(0, 0)), "", "0 x 0 pixels"),
        (SimpleNamespace(format="h264", data=b"\0\0\0\1"), "", "'h264' frame holds none of JPEG"),
        (SimpleNamespace(format="png", data=compressed(SCENE, "").data[:100]), "", "damaged"),
    ],
)
def test_what_is_no_picture_is_refused_by_name(message, topic, words):
    with pytest.raises(InputError, match=words):
        decode_message(message, topic)


@settings(derandomize=True, max_examples=120, deadline=None)
@given(st.sampled_from(ENCODINGS), st.integers(0, 5), st.integers(0, 5), st.integers(0, 44), st.integers(0, 220))
def test_any_sizes_give_a_picture_of_that_size_or_a_message(encoding, width, height, step, length):
    padded = np.full(length + 400, 255, np.uint8)
    padded[:length] = 0
    try:
        picture = decode_message(raw(encoding, padded[:length], step, size=(width, height)))
    except InputError:
        return
    assert picture.shape == (height, width, 3)
    assert picture.max() < 150  # zeros are dark green in YUV; anything brighter was read past the end


def test_yuv_is_within_a_level_of_its_equation_even_at_the_extremes():
    y, u, v = (axis.reshape(36, 6) for axis in np.meshgrid(*[np.array([0, 16, 90, 128, 240, 255], np.uint8)] * 3))
    picture = decode_message(raw("nv24", y.tobytes() + np.stack([u, v], -1).tobytes(), 6, size=(6, 36)))
    weights = np.array([[1.164, 0, 1.596], [1.164, -0.392, -0.813], [1.164, 2.017, 0]])
    assert error_of(picture, ((np.stack([y, u, v], -1) - [16, 128, 128]) @ weights.T).clip(0, 255)) <= 1


@pytest.mark.filterwarnings("ignore")  # Pillow remarks on some of the damage
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "BMP"])
def test_a_damaged_compressed_frame_gives_a_picture_or_a_message(kind):
    random, whole, refused = np.random.default_rng(0), compressed(SCENE[:8, :10], "", kind).data, 0
    for _ in range(100):
        data = np.frombuffer(whole, np.uint8).copy()
        data[random.integers(len(data), size=3)] = random.integers(256, size=3)
        try:
            picture = decode_message(SimpleNamespace(format=kind, data=data[: random.integers(4 * len(data))]))
        except InputError:
            refused += 1
        else:
            assert (picture.dtype, picture.shape[2:]) == (np.uint8, (3,))
    assert 0 < refused < 100
