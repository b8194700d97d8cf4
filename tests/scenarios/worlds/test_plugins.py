import io
from pathlib import Path

import pytest

from exgate.agent import Action
from exgate.errors import InputError, RunError
from exgate.scenarios.worlds.base import Supplies
from exgate.scenarios.worlds.contract import Episode
from exgate.scenarios.worlds.plugins import load_adapters
from exgate.scenarios.worlds.settings import GymnasiumSettings, MiniGridSettings


def start(plugins, adapter="Lake", **options):
    return Episode(GymnasiumSettings(adapter=adapter, options=options).make(Supplies(None, load_adapters(plugins))), 0)


def test_named_actions_drive_the_environment_to_its_end(lake_file):
    episode = start([lake_file()], slippery="no")
    for actions in ([Action("right")], [], [Action("right")]):
        assert not episode.ended
        episode.step(actions)
    assert episode.facts == [{"pose": {"x": 2, "y": 0}}]
    assert episode.truth == [{"world.reward": {"value": 1, "total": 1}}, {"world.ended": {"truncated": False}}]


@pytest.mark.parametrize(
    ("adapter", "options", "message"),
    [
        ("Lak", {}, "Did you mean 'Lake'"),
        ("Lake", {"slipery": True}, "no option 'slipery'. Did you mean 'slippery'"),
        ("Lake", {"slippery": "very"}, "'slippery' of Lake is wrong: .*boolean"),
    ],
)
def test_a_wrong_name_or_option_is_told(lake_file, adapter, options, message):
    with pytest.raises(InputError, match=message):
        start([lake_file()], adapter, **options)


def test_two_actions_in_a_tick_are_refused(lake_file):
    with pytest.raises(RunError, match="one action a tick, not left and up"):
        start([lake_file()]).step([Action("left"), Action("up")])


def test_an_exception_is_one_message_at_the_users_line(lake_file):
    episode = start([lake_file("    def truth(self, reward, info):\n        return info['facts']\n")])
    with pytest.raises(RunError, match=r"lake\.py:19: the world broke: KeyError: 'facts'"):
        episode.step([])


@pytest.mark.parametrize("name", ["lake.py", "lake.py:Lake", "lake:Lake", "lake.Lake", "lake:FrozenLake-v1"])
def test_a_scenario_cannot_name_code_to_run(lake_file, monkeypatch, name):
    lake_file("open('ran', 'w').close()\n")
    monkeypatch.syspath_prepend(Path.cwd())
    for settings in (GymnasiumSettings(adapter=name), MiniGridSettings(id=name)):
        with pytest.raises(InputError, match=r"no (adapter|environment)"):
            settings.make(Supplies(None))
    assert not Path("ran").exists()


def test_an_installed_adapter_needs_no_plugin(lake_file, write, monkeypatch):
    Path(lake_file()).rename("installed_lake.py")
    write("Name: lakes\nVersion: 1\n", "lakes-1.dist-info/METADATA")
    write("[exgate.worlds]\nlake = installed_lake:Lake\nodd = math:pi\n", "lakes-1.dist-info/entry_points.txt")
    monkeypatch.syspath_prepend(Path.cwd())
    assert start([], "lake").facts == [{"pose": {"x": 0, "y": 0}}]
    with pytest.raises(InputError, match="not a subclass"):
        start([], "odd")


def test_a_scenario_runs_in_a_plugged_in_world_without_eyes(exgate, write, lake_file):
    write("include: [agent]\nrules: [{name: go, when: [pose], then: [derive: {act: {name: right}}]}]\n", "go.yaml")
    write("world: {kind: gymnasium, adapter: Lake}\nrules: [go.yaml]\nexpect: [eventually: {world.reward: {}}]\n")
    result = exgate("run", "trial.yaml", "--plugin", lake_file(), "--live", "--speed", 0)
    assert result.status == 0
    assert "after 2 ticks" in result.out
    assert "--plugin" in exgate("run", "trial.yaml").err


def test_the_debugger_steps_through_a_plugged_in_world(exgate, write, lake_file, monkeypatch):
    write("include: [agent]\nrules: [{name: go, when: [pose], then: [derive: {act: {name: right}}]}]\n", "go.yaml")
    write("world: {kind: gymnasium, adapter: Lake}\nrules: [go.yaml]\n")
    monkeypatch.setattr("sys.stdin", io.StringIO("continue\n"))
    result = exgate("rules", "debug", "trial.yaml", "--plugin", lake_file())
    assert "[tick 2, at the end] the run has ended" in result.out, result.err
