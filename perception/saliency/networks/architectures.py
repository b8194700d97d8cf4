"""The architectures by name."""

from exgate.errors import InputError
from exgate.perception.networks.backbones import Backbone
from exgate.perception.saliency.card import Architecture, Recipe
from exgate.perception.saliency.networks.deepfix import DeepFix
from exgate.perception.saliency.networks.deepgaze import DeepGaze
from exgate.perception.saliency.networks.mrcnn import MrCNN
from exgate.perception.saliency.networks.network import SaliencyNetwork
from exgate.perception.saliency.networks.pyramid import Pyramid
from exgate.perception.saliency.networks.salicon import Salicon
from exgate.perception.saliency.networks.trunk import Trunk

ARCHITECTURES: dict[Architecture, type[DeepGaze | Salicon | DeepFix | MrCNN | Pyramid]] = {
    "deepgaze": DeepGaze,
    "salicon": Salicon,
    "deepfix": DeepFix,
    "mrcnn": MrCNN,
    "pyramid": Pyramid,
}


def completed(recipe: Recipe) -> Recipe:
    """With the architecture's usual choices in place of None."""
    kind = ARCHITECTURES[recipe.architecture]
    if recipe.loss and not kind.usual_loss:
        raise InputError(f"{recipe.architecture} is a classifier with a loss of its own. Leave the loss out.")
    usual = {"tuned": kind.usual_tuned, "loss": kind.usual_loss, "rate": kind.usual_rate}
    return recipe.model_copy(update=usual | recipe.model_dump(exclude_none=True))


def build_network(backbone: Backbone, recipe: Recipe) -> SaliencyNetwork:
    trunk = Trunk(backbone, recipe.layers)
    return ARCHITECTURES[recipe.architecture](trunk, completed(recipe).tuned or 0).eval()
