import json

from tests.perception.shapes import write_folders

QUICK = ("--backbone", "small-cnn", "--side", 16, "--epochs", 1, "--gate-pictures", 32)


def test_fit_ends_with_a_plain_summary(exgate, tmp_path):
    pictures = write_folders(tmp_path / "pictures", categories=False)
    outcome = exgate("fit", pictures, "--out", tmp_path / "model", *QUICK, "--groups", 3, "--no-gates")
    assert outcome.status == 0
    for part in ("5 classes in 3 categories", "40 training pictures", "were proposed", "overlaid", "No gates were"):
        assert part in outcome.out


def test_fit_as_json(exgate, tmp_path):
    pictures = write_folders(tmp_path / "pictures")
    outcome = exgate("fit", pictures, "--out", tmp_path / "model", *QUICK, "--false-alarms", 0.1, "--json")
    result = json.loads(outcome.out)
    assert result["categories"] == {"cool": ["blue", "cyan"], "warm": ["orange", "red"]}
    assert result["recipe"]["false_alarms"] == 0.1
    assert result["validation"]["clean"]["pictures"] == 10
    assert result["notes"] == []


def test_bad_input_gets_one_message_and_leaves_nothing(exgate, tmp_path):
    pictures = write_folders(tmp_path / "pictures", 2)
    for options, message in [((), "too few pictures"), (("--gate-kind", "soft"), "gate kind: Input should be")]:
        outcome = exgate("fit", pictures, "--out", tmp_path / "model", *QUICK, *options)
        assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
        assert message in outcome.err
    assert list(tmp_path.iterdir()) == [pictures]
