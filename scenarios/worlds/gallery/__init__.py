"""A corridor of photographs, for an agent that reports in words."""
