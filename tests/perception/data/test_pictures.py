import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from exgate.errors import InputError
from exgate.perception.data import pictures
from exgate.perception.data.pictures import list_pictures, read_picture

RGB = np.random.default_rng(0).integers(256, size=(6, 9, 3), dtype=np.uint8)
GREY = RGB[..., 0]
# What a camera stores for each EXIF orientation, when the upright picture is the argument.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


@pytest.mark.parametrize("suffix", ["png", "webp", "tiff"])
@pytest.mark.parametrize("orientation", STORED)
def test_a_turned_picture_comes_out_upright(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(STORED[orientation](RGB)).save(path, exif=exif, lossless=True)
    assert np.array_equal(read_picture(path), RGB)
    with Image.open(path) as image:
        assert np.array_equal(read_picture(image), RGB)
        assert np.array_equal(read_picture(image), RGB)


@pytest.mark.parametrize(
    ("name", "image", "expected"),
    [
        ("grey.png", Image.fromarray(GREY), np.dstack([GREY] * 3)),
        ("deep.png", Image.fromarray(GREY.astype(np.uint16) * 257), np.dstack([GREY] * 3)),
        ("deep.tif", Image.fromarray(GREY.astype(">u2") * np.uint16(257)), np.dstack([GREY] * 3)),
        ("dark.pgm", Image.fromarray(np.full((2, 2), 200, np.uint16)), np.full((2, 2, 3), 1)),
        ("float.tif", Image.fromarray(GREY / np.float32(255)), np.dstack([GREY] * 3)),
        ("bits.png", Image.fromarray(GREY > 99), np.dstack([GREY > 99] * 3) * 255),
        ("palette.gif", Image.fromarray(RGB).quantize(method=Image.Quantize.MEDIANCUT), RGB),
        ("cmyk.tif", Image.fromarray(RGB).convert("CMYK"), RGB),
        ("OPAQUE.PNG", Image.fromarray(RGB).convert("RGBA"), RGB),
        ("clear.png", Image.new("LA", (2, 2), (0, 0)), np.full((2, 2, 3), 255)),
    ],
)
def test_every_colour_mode_gives_the_colours_that_a_viewer_shows(tmp_path, name, image, expected):
    image.save(tmp_path / name)
    picture = read_picture(str(tmp_path / name))
    assert picture.dtype == np.uint8
    assert np.array_equal(picture, expected)


def test_a_transparent_palette_entry_is_white(tmp_path):
    Image.new("RGB", (2, 2), "red").quantize().save(tmp_path / "a.png", transparency=0)
    assert (read_picture(tmp_path / "a.png") == 255).all()


def test_alpha_blends_as_pillow_does():
    rgba = np.random.default_rng(1).integers(256, size=(20, 20, 4), dtype=np.uint8)
    expected = Image.alpha_composite(Image.new("RGBA", (20, 20), "white"), Image.fromarray(rgba)).convert("RGB")
    assert np.abs(read_picture(rgba).astype(int) - np.asarray(expected)).max() <= 1


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    height=st.integers(5, 12),
    width=st.integers(5, 12),
    scale=st.sampled_from([(np.uint8, 1), (np.int64, 1), (np.uint16, 257), (np.float32, 1 / 255), (np.float64, 1)]),
    channels_first=st.booleans(),
    batched=st.booleans(),
)
def test_every_spelling_of_an_array_is_the_same_picture(height, width, scale, channels_first, batched):
    picture = np.random.default_rng([height, width]).integers(256, size=(height, width, 3))
    array = (picture * scale[1]).astype(scale[0])
    array = array.transpose(2, 0, 1) if channels_first else array
    assert np.array_equal(read_picture(array[None] if batched else array), picture)


def test_a_tensor_has_its_channels_first_even_when_it_is_narrow():
    import torch

    narrow = RGB[:, :4]
    tensor = (torch.from_numpy(narrow).permute(2, 0, 1) / 255).requires_grad_()
    assert np.array_equal(read_picture(tensor), narrow)
    assert np.abs(read_picture(tensor.bfloat16()).astype(int) - narrow).max() <= 1
    assert np.array_equal(read_picture(torch.from_numpy(RGB)), RGB)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        ((RGB / 255 - 0.45) / 0.22, "before any normalisation"),
        (RGB / 127.5 - 1, "before any normalisation"),
        (np.full((5, 5), np.nan), "nan"),
        (np.zeros((5, 5, 7)), "not a picture"),
        (np.zeros((2, 5, 5, 3)), "not a picture"),
        (np.zeros(5), "not a picture"),
        (np.zeros((0, 5, 3)), "empty"),
        (np.full((5, 5), "a"), "Give numbers"),
        (None, "not NoneType"),
    ],
)
def test_what_is_no_picture_is_refused(frame, message):
    with pytest.raises(InputError, match=message):
        read_picture(frame)


def test_a_bad_file_is_named(tmp_path):
    whole = io.BytesIO()
    Image.fromarray(np.tile(RGB, (9, 9, 1))).save(whole, "JPEG")
    for name, content, message in [
        ("text.jpg", b"hello", "not a readable picture"),
        ("cut.jpg", whole.getvalue()[:-900], "truncated"),
        ("phone.HEIC", b"\0\0\0\x18ftypheic", "Export it as JPEG"),
    ]:
        (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match=f"{name}: .*{message}"):
            read_picture(tmp_path / name)
    with pytest.raises(InputError, match=r"gone\.png: no such picture"):
        read_picture(tmp_path / "gone.png")


@pytest.mark.parametrize("side", [11_000, 60_000])
def test_a_huge_picture_is_refused_from_its_header(tmp_path, side):
    (tmp_path / "huge.ppm").write_bytes(f"P6 {side} {side} 255 ".encode())
    with pytest.raises(InputError, match=f"huge.ppm: .*more than {pictures.MAX_PIXELS:,}"):
        read_picture(tmp_path / "huge.ppm")


def test_a_listing_passes_over_stray_files_and_follows_links_once(tmp_path):
    for name in [
        "in/b.JPG",
        "in/a.png",
        "in/._a.png",
        "in/Thumbs.db",
        "in/__MACOSX/a.png",
        "in/.old/a.png",
        "out/c.gif",
    ]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "in/linked").symlink_to(tmp_path / "out")
    (tmp_path / "in/loop").symlink_to(tmp_path / "in")
    found = list_pictures(tmp_path / "in")
    assert [path.relative_to(tmp_path / "in").as_posix() for path in found] == ["a.png", "b.JPG", "linked/c.gif"]
