"""Gates, and the one call that puts them on any PyTorch network."""

from exgate.perception.gates.gate import Gate, GateKind

__all__ = ["Gate", "GateKind"]
