"""The saliency architectures, and the trunk that they share."""
