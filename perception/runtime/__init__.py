"""Seeing with a saved model. Nothing here needs PyTorch but the PyTorch runtime."""
