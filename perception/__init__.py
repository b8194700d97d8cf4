"""Gated networks: training them, saving them and seeing with them."""
