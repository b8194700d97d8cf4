import pytest
import torch

from exgate.perception.networks.classifier import Readout
from exgate.perception.training.readout import set_prototypes


@pytest.mark.parametrize("seed", range(3))
def test_few_pictures_that_leave_most_channels_asleep_are_likest_their_own_class(seed):
    random = torch.Generator().manual_seed(seed)
    features = torch.rand(20, 512, generator=random) * (torch.rand(512, generator=random) < 0.1)
    labels, readout = torch.arange(20) % 2, Readout(512, 2)
    set_prototypes(readout, features, torch.eye(2)[labels], centred=True)
    assert readout(features).likeness.argmax(1).tolist() == labels.tolist()
