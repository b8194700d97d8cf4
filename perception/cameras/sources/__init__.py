"""Readers of bags, video files and cameras. They need the `robot` extra."""
