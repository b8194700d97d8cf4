"""Runs a module in the ROS venv, in a network namespace that has only loopback, so that no robot can hear it."""

import os
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent


def isolated(module: str, *arguments: object, domain: int = 0) -> tuple[list[str], dict[str, str]]:
    """The command and its environment. Namespaces share memory, so runs side by side need a `domain` each."""
    if "EXGATE_ROS_VENV" not in os.environ:
        raise RuntimeError("set EXGATE_ROS_VENV to a venv that `.ci/ros VENV` has built.")
    python = str(Path(os.environ["EXGATE_ROS_VENV"]).absolute() / "bin" / "python")
    namespace = ["unshare", "--net", "--", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    settings = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_DOMAIN_ID": str(domain), "PYTHONPATH": str(ROOT)}
    return [*namespace, python, "-m", module, *map(str, arguments)], {**os.environ, **settings}
