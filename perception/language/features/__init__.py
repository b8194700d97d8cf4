"""The frozen backbone: from a picture to a grid of features."""
