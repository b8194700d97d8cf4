"""Captions and answers that rules ask for."""
