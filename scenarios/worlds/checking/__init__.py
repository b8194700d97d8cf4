"""Checks a user's own world or eyes against what an agent relies on."""
