"""From ROS image messages to RGB pixels."""
