import shutil

import pytest

from exgate.errors import InputError
from exgate.perception.data.annotations import to_measure
from exgate.perception.language.tables import read_captions, read_questions, shuffled
from exgate.perception.language.words import join_words, split_words


@pytest.fixture
def table(squares, tmp_path):
    def write(text, encoding="utf-8"):
        for name in ("0.png", "1.png"):
            shutil.copy(squares / "images" / name, tmp_path)
        shutil.copy(tmp_path / "0.png", tmp_path / "copy.png")
        (tmp_path / "table.csv").write_text(text, encoding, newline="")
        return tmp_path / "table.csv"

    return write


def test_words_lose_case_and_punctuation_in_any_script():
    assert split_words("The Dog\N{RIGHT SINGLE QUOTATION MARK}s T-shirt, 'red'!") == [
        "the",
        "dog",
        "'s",
        "t-shirt",
        "red",
    ]
    assert split_words("Cafe\N{COMBINING ACUTE ACCENT} कुत्ता। coffee_table") == ["café", "कुत्ता", "coffee", "table"]
    assert join_words(split_words("a dog 's ball .")) == "a dog's ball"
    assert (split_words("小狗。"), join_words(["小", "狗"])) == (["小", "狗"], "小狗")


def test_a_spreadsheet_s_file_reads_as_a_clean_one(table):
    clean = read_questions(table('image,question,answer\n0.png,what is here,"cup, café"\n0.png,how long,"1,5"\n'))
    saved = "Survey\r\nFile Name;Question;Answer\r\n\r\n0.png;What is here?;Cup, Café\r\n0.png;How long ?;1,5\r\n"
    assert read_questions(table(saved, "utf-8-sig")) == clean
    assert [text.answers for text in clean[0].texts] == [("cup", "café"), ("1,5",)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("0.png,train,a\ncopy.png,test,b", "table.csv:3: this test picture is also in the train split, as 0.png"),
        ("0.png,train,", "table.csv:2: this row has no caption"),
        ("0.png,train,?!", "this one has 0"),
        ("0.png,train,a dog, running", "Put quotes"),
        ("0.png,later,a", "'later' is not a split"),
        ("2.png,train,a", "cannot find the picture '2.png'"),
        ("", "no captions"),
    ],
)
def test_a_bad_row_is_named(table, rows, message):
    with pytest.raises(InputError, match=message):
        read_captions(table(f"image,split,caption\n{rows}\n"))


def test_pictures_that_a_model_learnt_are_not_measured(table):
    first, second = examples = read_captions(table("image,caption\n0.png,a\n1.png,b\n"))
    assert to_measure(examples, None, [first.fingerprint]) == ("all", [second])
    with pytest.raises(InputError, match="trained on all"):
        to_measure(examples, None, [first.fingerprint, second.fingerprint])


def test_shuffling_leaves_nothing_in_its_place():
    assert sorted(moved := shuffled(range(50))) == list(range(50))
    assert all(place != item for place, item in enumerate(moved))
