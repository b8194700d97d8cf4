"""Trains a saliency network on a table of fixations."""
