import pytest
from PIL import ExifTags, Image

from exgate.errors import InputError
from exgate.perception.data.pictures import read_picture
from exgate.perception.saliency.fixations import read_fixations


@pytest.fixture
def read(tmp_path):
    for name in "ab":
        Image.new("RGB", (40, 30)).save(tmp_path / f"{name}.png")

    def read(text):
        (tmp_path / "fixations.csv").write_text(text, encoding="utf-8")
        return read_fixations(tmp_path)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "image,x,y\na.png,10.5,20\n./a.png,39,0\n",
        "\ufeffMy study\n\nStimulus;Y;Fixation X;class\r\na.png;20;10,5;\r\na.png;0;39;\r\n",
        "image\tx\ty\na.png\t1.05e1\t20\na.png\t40\t-0.4\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    [viewing] = read(text).viewings
    assert viewing.size == (30, 40)
    assert viewing.points.tolist() == [[20, 10.5], [0, 39]]


def test_lost_and_stray_fixations_are_left_out_and_counted(read):
    table = read("image,x,y\n" + "a.png,5,5\n" * 8 + "a.png,,\na.png,NaN,3\nb.png,300,5\n")
    assert [len(viewing.points) for viewing in table.viewings] == [8]
    assert table.notes == [
        "Left out 2 of 11 fixations with no position.",
        "Left out 1 of 11 fixations outside their picture.",
    ]


def test_splits_come_from_a_file_beside_the_table(read, tmp_path):
    (tmp_path / "splits.csv").write_text("image,split\na.png,Training\nb.png,test\n")
    assert [viewing.split for viewing in read("image,x,y\nb.png,5,5\na.png,5,5\n").viewings] == ["train", "test"]
    (tmp_path / "splits.csv").write_text("image,split\na.png,train\n")
    with pytest.raises(InputError, match=r"fixations.csv:2: splits.csv gives no split for b.png"):
        read("image,x,y\nb.png,5,5\n")


@pytest.mark.parametrize("name", ["turned.jpg", "turned.tif", "turned.png"])
def test_positions_are_on_the_upright_picture(read, tmp_path, name):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (40, 30)).save(tmp_path / name, exif=exif)
    [viewing] = read(f"image,x,y\n{name},5,35\n").viewings
    assert viewing.size == read_picture(tmp_path / name).shape[:2] == (40, 30)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image,x\na.png,1\n", "found no header row"),
        ("image,x,y\n", "has no fixations"),
        ("image,x,y\na.png,5,5\nc.png,5,5\n", r":3: cannot find the picture 'c.png'"),
        ("image,x,y\n,5,5\n", ":2: this row has no image"),
        ("image,x,y\na.png,5,left\n", ":2: y is 'left'"),
        ("image;x;y\na.png;1,024;5\n", "could be 1024 or 1.024"),
        ("image,x,y\na.png,0.5,0.25\nb.png,1.0,0.1\n", "look like shares"),
        ("image,x,y\na.png,960,540\na.png,5,5\n", "1 of 2 fixations lie outside"),
        ("image,x,y,split\na.png,5,5,train\na.png,5,5,test\n", ":3: a.png is in both train and test"),
        ("image,x,y,split\na.png,5,5,later\n", "'later' is not a split"),
    ],
)
def test_an_unusable_table_names_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
