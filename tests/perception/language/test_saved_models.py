import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from exgate import perception
from exgate.errors import InputError
from exgate.perception.language import Answerer, Captioner, Language, fit_captioner
from exgate.perception.language.cards import CaptionRecipe
from exgate.perception.language.features import encoder
from exgate.perception.language.features.encoder import Encoder
from exgate.perception.runtime.onnx_network import OnnxNetwork
from tests.perception.language.squares import PAIRS, picture
from tests.perception.shapes import write_folders


def test_a_captioner_names_both_squares_alone_and_in_a_batch(captioner):
    model, frames = Captioner.load(captioner), [picture(*pair, seed=99) for pair in PAIRS]
    together = list(model.describe_all(frames))
    assert [one.text for one in together] == [f"a {left} square beside a {right} one" for left, right in PAIRS]
    alone = model.describe(frames[1])
    assert alone.text == together[1].text
    np.testing.assert_allclose(alone.attention, together[1].attention, atol=1e-5)
    np.testing.assert_allclose(alone.attention.sum((1, 2)), np.ones(7), atol=1e-5)


def test_a_region_is_described_by_itself(captioner):
    model, wide = Captioner.load(captioner), np.hstack([picture("red", "red"), picture("blue", "green")])
    assert model.describe(wide, region=(32, -5, 99, 32)).text == "a blue square beside a green one"
    with pytest.raises(InputError, match="outside the picture, which is 64 by 32"):
        model.describe(wide, region=(-9, 0, -1, 5))


def test_a_cue_moves_attention_to_its_square_and_an_unknown_one_does_nothing(captioner):
    model, frame = Captioner.load(captioner), picture("red", "blue")
    left = {cue: model.describe(frame, cue=cue).attention[:, :, 0].sum(1).mean() for cue in ("red", "blue", "x", None)}
    assert left["red"] > left[None] == left["x"] > left["blue"]


def test_an_answerer_looks_at_the_side_that_is_asked_about(answerer):
    model = Answerer.load(answerer)
    for column, side in enumerate(("left", "right")):
        answers = [model.ask(picture(*pair, seed=99), f"what is on the {side}") for pair in PAIRS]
        assert [answer.text for answer in answers] == [pair[column] for pair in PAIRS]
        assert np.mean([answer.attention[:, :, column].sum(1) for answer in answers]) > 0.6
    assert sum(one.confidence for one in answers[0].ranked) == pytest.approx(1)


@pytest.mark.parametrize(
    ("question", "reason"),
    [("what is on the giraffe", "does not know the word 'giraffe'"), ("is the left on", "begins with 'is'")],
)
def test_a_question_outside_the_vocabulary_gets_no_guess(answerer, question, reason):
    answer = Answerer.load(answerer).ask(picture("red", "blue"), question)
    assert (answer.status, answer.text, answer.guess, answer.ranked) == ("unknown", None, None, ())
    assert reason in answer.reason


def test_an_unsure_answer_is_unknown_but_keeps_its_guess(answerer):
    model, frame = Answerer.load(answerer), picture("red", "blue")
    answer = model.ask(frame, "what is on the")
    assert answer.confidence < 1
    doubted = model.ask(frame, "what is on the", sure=1)
    assert (doubted.status, doubted.text, doubted.guess) == ("unknown", None, answer.guess)


def test_a_picture_of_another_kind_is_flagged(captioner, answerer):
    describing, asking = Captioner.load(captioner), Answerer.load(answerer)
    grid = describing.grid(picture("red", "blue", 99))
    assert [caption.familiar for caption in describing.decode(np.stack([grid, -grid]))] == [True, False]
    assert "unlike" in asking.answer(-grid, ["what is on the left"])[0].reason


def test_the_backbone_runs_once_for_a_crop(captioner, answerer, monkeypatch):
    runs, tokens = [], Encoder.tokens
    monkeypatch.setattr(Encoder, "tokens", lambda self, picture: runs.append(1) or tokens(self, picture))
    language, frame = Language(captioner, answerer), picture("red", "blue")
    assert language.describe(frame).text == "a red square beside a blue one"
    assert [language.ask(frame.copy(), f"what is on the {side}").text for side in ("left", "right")] == ["red", "blue"]
    assert len(runs) == 1
    language.describe(frame, region=(0, 0, 16, 16))
    assert len(runs) == 2


def test_eyes_on_the_same_backbone_lend_their_pass(data, captioner, small, tmp_path, monkeypatch):
    recipe = perception.Recipe(backbone=small["backbone"], side=32, gate_pictures=32)
    perception.fit(write_folders(tmp_path / "pictures"), tmp_path / "eyes", recipe)
    card = json.loads((path := tmp_path / "eyes" / "model.json").read_text())
    card["network"]["backbone"] = small["backbone"]  # as for a name on the hub, which both cards hold in full
    path.write_text(json.dumps(card))
    eyes, frame = perception.Perception.load(tmp_path / "eyes"), picture("red", "blue")
    language = Language(captioner, eyes=eyes)
    eyes.see(frame, "warm")
    monkeypatch.setattr(OnnxNetwork, "__call__", None)
    monkeypatch.setattr(Encoder, "tokens", None)
    assert language.describe(frame).text == "a red square beside a blue one"


def test_a_model_without_its_backbone_fetches_it_and_checks_it(captioner, tmp_path, monkeypatch):
    folder = shutil.copytree(captioner, tmp_path / "model")
    published = (folder / "backbone.safetensors").rename(tmp_path / "model.safetensors")
    monkeypatch.setattr(encoder, "fetch_weights", lambda name: published)
    assert Captioner.load(folder).describe(picture("red", "blue")).text == "a red square beside a blue one"
    published.write_bytes(published.read_bytes()[:-4] + b"1234")
    with pytest.raises(InputError, match="not the weights"):
        Captioner.load(folder).describe(picture("red", "blue"))


@pytest.mark.parametrize("file", ["model.json", "model.onnx", "step.onnx", "backbone.onnx", "weights.safetensors"])
def test_a_damaged_file_is_named(captioner, tmp_path, file):
    path = shutil.copytree(captioner, tmp_path / "model") / file
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError, match=file):
        Captioner.load(tmp_path / "model").describe(picture("red", "blue"))


def test_the_commands_print_json_draw_and_go_on_past_a_bad_picture(exgate, captioner, answerer, squares, tmp_path):
    good, bad = squares / "images" / "1.png", tmp_path / "bad.png"
    bad.write_text("no picture")
    (tmp_path / "looks").mkdir()
    (tmp_path / "looks" / "1.npy").touch()  # it writes no such file, so this one is not in its way
    run = exgate("caption", bad, good, "--model", captioner, "--json", "--draw", tmp_path / "looks")
    assert (run.status, json.loads(run.out)["caption"]) == (2, "a red square beside a green one")
    assert "bad.png" in run.err
    assert Image.open(tmp_path / "looks" / "1.overlay.png").width > 1000

    asking = ("ask", good, "What is on the right?", "--model", answerer, "--draw", tmp_path / "hops.png")
    assert json.loads(exgate(*asking, "--json").out)["answer"] == "green"
    assert "there already" in exgate(*asking).err
    assert "the picture itself" in exgate(*asking, "--force", "--draw", good).err
    assert "Did you mean 'green'" in exgate(*asking, "--force", "--cue", "gren").err
    assert "a question-answering model" in exgate("caption", good, "--model", answerer).err


def test_eval_uses_the_test_split_and_shows_what_shuffled_pictures_get(exgate, captioner, answerer, squares):
    captions = json.loads(exgate("caption", "eval", squares, "--model", captioner, "--json").out)
    assert (captions["pictures"], captions["scores"]["bleu4"]["value"]) == (9, 100)
    assert captions["shuffled"]["bleu4"]["value"] < 60
    answers = json.loads(exgate("ask", "eval", squares, "--model", answerer, "--json").out)
    assert (answers["questions"], answers["accuracy"]["value"]) == (18, 1)
    assert answers["shuffled"]["value"] < 0.5


def test_a_killed_fit_ends_as_an_unbroken_one_and_uses_the_cache(data, squares, small, tmp_path, monkeypatch):
    from exgate.perception.training import loop

    def kill(stage, done, total):
        if stage == "network" and done == 5:
            raise KeyboardInterrupt

    recipe = CaptionRecipe(**small | {"epochs": 1, "dropout": 0.3, "attention": "hard"})
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        fit_captioner(squares, tmp_path / "killed", recipe, progress=kill)
    fit_captioner(squares, tmp_path / "killed", recipe, cache=tmp_path / "cache")
    fit_captioner(squares, tmp_path / "whole", recipe, cache=tmp_path / "cache")
    assert len(list((tmp_path / "cache").glob("*/*.npy"))) == 27
    killed, whole = ((tmp_path / name / "weights.safetensors").read_bytes() for name in ("killed", "whole"))
    assert killed == whole


def test_hard_attention_goes_on_from_a_soft_model_and_learns_new_words(
    data, exgate, captioner, squares, small, tmp_path
):
    (tmp_path / "captions.csv").write_text((squares / "captions.csv").read_text().replace("square", "box"))
    options = [part for name, value in small.items() for part in (f"--{name}", value)]
    run = exgate(
        *("caption", "fit", tmp_path, "--images", squares / "images", "--out", tmp_path / "hard", *options),
        *("--attention", "hard", "--start-from", captioner),
    )
    assert run.status == 0, run.err
    caption = Captioner.load(tmp_path / "hard").describe(picture("red", "blue", 99))
    assert caption.text == "a red box beside a blue one"
    assert set(caption.attention.flat) == {0, 1}


def test_the_other_encoder_and_refinement_train_and_export(data, exgate, squares, small, tmp_path):
    options = [part for name, value in small.items() for part in (f"--{name}", value)]
    shape = ("--encoder", "lstm", "--refine", "picture", "--hops", 3, "--members", 1)
    assert exgate("ask", "fit", squares, "--out", tmp_path / "model", *options, *shape).status == 0
    answer = Answerer.load(tmp_path / "model").ask(picture("red", "blue", 99), "what is on the right")
    assert (answer.text, answer.attention.shape) == ("blue", (3, 2, 2))


def test_bilinear_scores_on_a_convolutional_backbone_train_and_export(data, squares, small, tmp_path):
    import timm
    from safetensors.torch import save_file

    (backbone := tmp_path / "cnn").mkdir()
    (backbone / "config.json").write_text(json.dumps({"architecture": "test_resnet"}))
    save_file(timm.create_model("test_resnet").state_dict(), backbone / "model.safetensors")
    choices = {"backbone": str(backbone), "side": 64, "scoring": "bilinear", "epochs": 2}
    card = fit_captioner(squares, tmp_path / "model", CaptionRecipe(**small | choices))
    assert not card.encoding.int8
    assert Captioner.load(tmp_path / "model").describe(picture("red", "blue")).attention.shape[1:] == (2, 2)


def test_the_shipped_models_run_without_pytorch(data):
    script = f"""
import sys
from exgate.perception.language import Language
language = Language()
print(language.describe({str(data / "flickr8k/images/3385593926_d3e9c21170.webp")!r}).text)
print(language.ask({str(data / "daquar/images/image1.webp")!r}, "how many chairs are there").guess)
assert "torch" not in sys.modules and "onnx" not in sys.modules
"""
    caption, count = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.splitlines()
    assert "dogs" in caption
    assert count.isdigit()
