"""From frames to percepts, and from percepts to beliefs."""
