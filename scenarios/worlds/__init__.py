"""Gymnasium environments in which a robot searches places for targets."""
