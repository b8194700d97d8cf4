"""Runs the `tests:` of rule files, and measures what they reach."""
