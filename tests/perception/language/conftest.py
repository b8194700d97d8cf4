import pytest

from exgate.perception.language.cards import AnswerRecipe, CaptionRecipe
from tests.perception.language.squares import write_backbone, write_tables


@pytest.fixture(scope="session")
def squares(tmp_path_factory):
    return write_tables(tmp_path_factory.mktemp("squares"))


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """The choices that make a model tiny."""
    backbone = write_backbone(tmp_path_factory.mktemp("backbone") / "vit")
    return {"backbone": backbone, "side": 32, "grid": 2, "width": 32, "dropout": 0, "rate": 0.02, "epochs": 6}


@pytest.fixture(scope="session")
def captioner(squares, small, tmp_path_factory):
    from exgate.perception.language import fit_captioner

    fit_captioner(squares, folder := tmp_path_factory.mktemp("models") / "captioner", CaptionRecipe(**small))
    return folder


@pytest.fixture(scope="session")
def answerer(squares, small, tmp_path_factory):
    from exgate.perception.language import fit_answerer

    fit_answerer(squares, folder := tmp_path_factory.mktemp("models") / "answerer", AnswerRecipe(**small, members=2))
    return folder
