"""Measures a saved model: uncued, masked and gated, under right, wrong and no cues, on clean and hard pictures."""
