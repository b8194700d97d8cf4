"""Measures saliency maps against fixations."""
