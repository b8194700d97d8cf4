"""ros2 launch exgate_ros exgate.launch.py model:=/path/to/model image:=/camera/image_raw cue:=vehicles"""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import FindPackageShare

# name: (type, default, description)
PARAMETERS = {
    "model": (str, None, "A model's folder, or the name of a shipped model"),
    "cue": (str, "", "Categories to look for, with commas between them"),
    "rules": (str, "", "A rule file, to run a whole agent"),
    "search": (bool, "false", "Search each frame as a scene, and give boxes"),
    "autostart": (bool, "true", "false leaves the node to a lifecycle manager"),
    "use_sim_time": (bool, "false", "Take the time from /clock"),
}


def generate_launch_description():
    shipped = PathJoinSubstitution([FindPackageShare("exgate_ros"), "config", "exgate.yaml"])
    arguments = {name: (default, description) for name, (_, default, description) in PARAMETERS.items()} | {
        "image": ("image", "The camera's topic, raw or compressed"),
        "odom": ("odom", "The odometry's topic"),
        "namespace": ("", "The node's namespace"),
        "params_file": (shipped, "More parameters"),
    }
    values = {
        name: ParameterValue(LaunchConfiguration(name), value_type=kind) for name, (kind, *_) in PARAMETERS.items()
    }
    node = Node(
        package="exgate_ros",
        executable="node",
        name="exgate",
        namespace=LaunchConfiguration("namespace"),
        parameters=[LaunchConfiguration("params_file"), values],
        remappings=[(topic, LaunchConfiguration(topic)) for topic in ("image", "odom")],
        output="screen",
    )
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in arguments.items()
    ]
    return LaunchDescription([*declared, node])
