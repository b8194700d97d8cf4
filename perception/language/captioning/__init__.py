"""Show, Attend and Tell (Xu and others, 2015)."""
