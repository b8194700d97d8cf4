"""Gymnasium environments, and the adapters through which an agent meets them."""
