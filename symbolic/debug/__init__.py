"""Steps through a run by firing or by tick, forwards and back."""
