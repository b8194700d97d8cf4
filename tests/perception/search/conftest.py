import pytest

from exgate.perception import Searcher
from tests.perception.search.discs import guided_model


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    return guided_model(tmp_path_factory)


@pytest.fixture(scope="session")
def searcher(model):
    return Searcher.load(model, threads=1)
