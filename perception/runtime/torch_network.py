"""Runs a saved model on PyTorch."""

from threading import Lock

import torch

from exgate.errors import InputError
from exgate.perception.data.pictures import Picture
from exgate.perception.networks.cued import CuedNetwork
from exgate.perception.runtime.signals import Floats


def choose_device(name: str | None) -> torch.device:
    """The named device, or CUDA when it is present."""
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(f"PyTorch has no device '{name}' here. Use 'cpu', or leave the choice to exgate.") from None
    return device


class TorchNetwork:
    def __init__(self, network: CuedNetwork, device: torch.device) -> None:
        self._network = network.to(device).eval()
        self._device = device
        self._lock = Lock()

    def __call__(self, pictures: Picture, gain: Floats, shift: Floats, with_tokens: bool) -> list[Floats]:
        with self._lock, torch.inference_mode():
            inputs = (torch.tensor(array, device=self._device) for array in (pictures, gain, shift, int(with_tokens)))
            return [output.cpu().numpy() for output in self._network(*inputs)]
