"""The tick that joins rules to perception. Importing this loads no array or network library."""

from exgate.agent.acting.actions import Action, Deed, Ended, Skill
from exgate.agent.acting.go_to import go_to
from exgate.agent.seeing.eyes import Eyes
from exgate.agent.settings import Settings
from exgate.agent.tick import Agent, Tick

__all__ = ["Action", "Agent", "Deed", "Ended", "Eyes", "Settings", "Skill", "Tick", "go_to"]
