"""The tools for a folder of scenarios and rules. None loads a world or a network unless a scenario runs."""
