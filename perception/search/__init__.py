"""Search in whole scenes: one cheap pass says where to look, and glimpses confirm. Only `training` needs PyTorch."""
