"""The tick that joins rules to perception."""
