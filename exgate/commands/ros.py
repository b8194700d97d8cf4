"""`exgate ros`: the ROS 2 node."""

from importlib.util import find_spec
from typing import Annotated, Any

import typer
from typer import Option
from typer.core import TyperCommand

from exgate.commands.options import PluginOption
from exgate.errors import InputError

ROS_ARGS = "--ros-args"
NEEDED = ("rclpy", "sensor_msgs", "std_msgs", "std_srvs", "diagnostic_msgs")

app = typer.Typer()


class _RosCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """ROS's arguments run from each --ros-args to the next -- or the end."""
        own: list[str] = []
        theirs: list[str] = ctx.meta.setdefault(ROS_ARGS, [])
        inside = False
        for argument in args:
            inside = inside or argument == ROS_ARGS
            (theirs if inside else own).append(argument)
            inside = inside and argument != "--"
        return super().parse_args(ctx, own)


@app.command(cls=_RosCommand)
def ros(
    context: typer.Context,
    model: Annotated[str, Option(help="A model's folder, or the name of a shipped model.")] = "",
    topic: Annotated[str, Option(help="The camera's topic. Default: `image`, to be remapped.")] = "",
    cue: Annotated[list[str] | None, Option(help="A category to look for; repeat it for several.")] = None,
    search: Annotated[bool, Option("--search", help="Search each frame as a scene, and give boxes.")] = False,
    rules: Annotated[str, Option(metavar="FILE", help="Run a whole agent with these rules.")] = "",
    trace: Annotated[str, Option(metavar="DIR", help="Where an agent's trace gets its folder.")] = "runs",
    plugin: PluginOption = None,
) -> None:
    """Run perception, or a whole agent, as a ROS 2 node. ROS's own arguments follow --ros-args."""
    if missing := [module for module in NEEDED if find_spec(module) is None]:
        raise InputError(
            f"this needs ROS 2, and cannot find {', '.join(missing)}. Source ROS's setup.bash, and install exgate in "
            "a venv that was made by ROS's own Python with --system-site-packages."
        )
    from exgate.agent.ros.parameters import Parameters
    from exgate.agent.ros.wiring.running import run_node
    from exgate.symbolic.language.functions import load_plugins

    defaults = Parameters(model=model, cue=",".join(cue or ()), search=search, rules=rules, trace=trace)
    remapping = [ROS_ARGS, "--remap", f"image:={topic}", "--"] if topic else []
    run_node(defaults, remapping + context.meta[ROS_ARGS], load_plugins(plugin or ()))
