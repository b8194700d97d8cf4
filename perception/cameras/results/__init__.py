"""What was seen in a frame: as JSON, as ROS messages, in a bag, or drawn on a video."""
