"""Neuro-symbolic agents whose rules steer their eyes."""
