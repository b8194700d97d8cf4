<?xml version="1.0"?>
<package format="3">
  <name>exgate_ros</name>
  <version>0.1.0</version>
  <description>Starts exgate's node from a colcon workspace. exgate itself is installed with pip.</description>
  <!-- ROS requires these two. Put your own in. -->
  <maintainer email="you@example.com">Your team</maintainer>
  <license>Your licence</license>

  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>vision_msgs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
