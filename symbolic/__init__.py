"""The rule language, its engine and its explanations."""
