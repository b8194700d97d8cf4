"""Runs a scenario over many seeds and settings, and compares the results."""
