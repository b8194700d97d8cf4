"""Finds the mistakes that load without an error."""
