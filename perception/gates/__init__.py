"""Gates, and the one call that puts them on any PyTorch network."""

from exgate.perception.gates.gate import Gate, GateKind
from exgate.perception.gates.gated import Gated, add_gates

__all__ = ["Gate", "GateKind", "Gated", "add_gates"]
