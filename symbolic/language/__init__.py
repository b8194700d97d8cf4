"""Reads rule files into one checked intermediate form."""
