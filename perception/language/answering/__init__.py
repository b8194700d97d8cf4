"""Stacked Attention Networks (Yang and others, 2016)."""
