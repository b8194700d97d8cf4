from setuptools import setup

setup(
    name="exgate_ros",
    version="0.1.0",
    packages=[],
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/exgate_ros"]),
        ("share/exgate_ros", ["package.xml"]),
        ("share/exgate_ros/launch", ["launch/exgate.launch.py"]),
        ("share/exgate_ros/config", ["config/exgate.yaml"]),
        ("lib/exgate_ros", ["scripts/node"]),
    ],
)
