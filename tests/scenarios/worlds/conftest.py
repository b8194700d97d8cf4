import pytest

LAKE = """\
import gymnasium
from exgate.scenarios import Adapter


class Lake(Adapter):
    actions = {"left": 0, "down": 1, "right": 2, "up": 3}
    idle = "up"

    @staticmethod
    def make(slippery: bool = False):
        return gymnasium.make("FrozenLake-v1", desc=["SFG", "HHH"], is_slippery=slippery)

    def frame(self, observation):
        return None

    def facts(self, observation):
        return [{"pose": {"x": observation % 3, "y": observation // 3}}]
"""


@pytest.fixture
def lake_file(write):
    """A plug-in with an adapter for one of Gymnasium's own environments, and more lines from line 18 on."""
    return lambda more="": write(LAKE + more, "lake.py")
