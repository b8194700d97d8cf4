"""A collapsed building, drawn from a seed."""
