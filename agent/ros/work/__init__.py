"""What the node does with frames, cues and facts. Nothing here imports ROS."""
