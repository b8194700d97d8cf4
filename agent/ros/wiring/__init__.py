"""The node's topics, services, lifecycle and threads, on rclpy."""
