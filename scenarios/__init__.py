"""Scenario files, worlds and runs."""
