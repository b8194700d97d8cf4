"""Seeing with a saved model. Nothing here needs PyTorch but the PyTorch runtime."""

import os

# ONNX Runtime's official builds report their use to Microsoft, unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
