"""The record of a run, as JSON Lines: a header, a line for each tick, and an end."""
