"""Runs a scenario and judges it."""
