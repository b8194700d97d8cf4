"""Learning where to look: from boxes, from picture-level labels, or from pictures of single objects."""
