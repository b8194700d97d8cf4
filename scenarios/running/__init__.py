"""Runs a scenario, judges it and writes its trace."""
