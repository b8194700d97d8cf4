"""The ROS 2 node. `work` is what it does, and needs no ROS. `wiring` joins that to rclpy."""
