"""The MiniGrid and BabyAI environments, seen as pixels. Needs the `minigrid` extra."""
