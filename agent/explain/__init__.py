"""Explanations that know of percepts, beliefs, cues and acts."""
