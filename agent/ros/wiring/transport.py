"""Lets large best-effort frames through Fast DDS, with no change to the camera.

A publisher's shared memory holds 512 kB by default, less than one VGA frame, so most such frames are lost. Only the
camera could enlarge that, but the node can ask to be sent to over UDP, and give that a large buffer.
"""

import os
from pathlib import Path

PROFILE = Path(__file__).with_name("large_frames.xml")
BUFFER_LIMIT = Path("/proc/sys/net/core/rmem_max")
LEAST_BUFFER = 4 * 2**20  # bytes


def has_room() -> bool:
    return BUFFER_LIMIT.exists() and int(BUFFER_LIMIT.read_text()) >= LEAST_BUFFER


def make_room_for_frames() -> None:
    """Call it before `rclpy.init`. A user's own settings for Fast DDS are left alone."""
    prefixes = ("FASTDDS", "FASTRTPS")
    has_settings = any(name.startswith(prefixes) for name in os.environ) or any(
        Path(f"DEFAULT_{prefix}_PROFILES.xml").exists() for prefix in prefixes
    )
    if has_room() and not has_settings:
        prefix = "FASTRTPS" if os.environ.get("ROS_DISTRO") == "jazzy" else "FASTDDS"
        os.environ[f"{prefix}_DEFAULT_PROFILES_FILE"] = str(PROFILE)


def advice_on_losses() -> str:
    """For a best-effort camera whose frames do not arrive."""
    larger = "" if has_room() else f", or run `sysctl -w net.core.rmem_max={LEAST_BUFFER}` and restart this node"
    return f"Large best-effort frames are easily lost. Make the camera reliable, use its compressed topic{larger}."
