"""Runs an agent again from its trace, and finds where two traces part."""
