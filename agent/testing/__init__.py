"""Rule tests with an agent: scripted percepts in, and cues and acts out."""
