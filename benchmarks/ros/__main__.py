"""Times the ROS node with VGA frames at 30 Hz. It needs EXGATE_ROS_VENV, which `.ci/ros` builds, and root.

python -m benchmarks.ros delay   the delay from a frame's stamp to its result, beside a node that does nothing
python -m benchmarks.ros soak    ten minutes: memory, delay and cues, for perception alone and for an agent
"""

import subprocess
import sys

from benchmarks.ros.namespace import isolated

command, environment = isolated("benchmarks.ros.measure", *sys.argv[1:])
sys.exit(subprocess.run(command, env=environment, check=False).returncode)
