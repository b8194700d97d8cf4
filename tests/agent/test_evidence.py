import numpy as np
import pytest

from exgate.agent.seeing import evidence
from exgate.agent.seeing.evidence import combine
from exgate.perception import Percept


def look(presence, cue="animals", guess="dog"):
    return Percept("seen" if presence > 0.5 else "absent", None, "animals", cue=cue, presence=presence, guess=guess)


def at(place):
    return {"pose": {"place": place}}


def belief(agent):
    (fact,) = agent.engine.facts("belief")
    return fact


@pytest.mark.parametrize("correlation", [0, 0.5, 0.9])
def test_the_combination_is_bayes_rule_for_correlated_gaussian_looks(correlation):
    looks = np.array([0.3, 1.9, 1.1, -0.2])  # of mean 0 without the target and 1.5 with it, and of variance 1
    precision = np.linalg.inv(correlation + (1 - correlation) * np.eye(4))
    present, absent = (np.exp(-(looks - mean) @ precision @ (looks - mean) / 2) for mean in (1.5, 0))
    ratios = 1.5 * looks - 1.5**2 / 2
    assert combine(ratios, 0.1, correlation) == pytest.approx(0.1 * present / (0.1 * present + 0.9 * absent))


def test_one_look_is_weighed_against_the_prior(agent_for):
    agent = agent_for(prior=0.1)
    agent.step([look(0.9)], at("yard"))
    assert (belief(agent).probability, belief(agent).looks, belief(agent).label) == (pytest.approx(0.5), 1, "dog")


def test_correlated_looks_do_not_pile_up(agent_for):
    agent = agent_for(prior=0.5, correlation=0.9)
    for _ in range(100):
        agent.step([look(0.7)], at("yard"))
    assert 0.7 < belief(agent).probability < 0.72


def test_the_same_pixels_count_once_and_say_nothing_of_another_place(agent_for):
    agent = agent_for(answer=lambda frame, cue: [look(0.7)], prior=0.5, correlation=0)
    one, other = np.zeros((4, 4, 3), np.uint8), np.ones((4, 4, 3), np.uint8)
    for frame in (one, one.copy(), other, one):
        agent.step(frame, at("yard"))
    agent.step(one, at("hall"))
    assert (belief(agent).looks, belief(agent).probability) == (2, pytest.approx(0.49 / (0.49 + 0.09)))


def test_a_file_is_known_by_its_content(agent_for, tmp_path):
    agent = agent_for(answer=lambda frame, cue: [look(0.7)])
    for name, content in [("a.png", b"one"), ("b.png", b"one"), ("a.png", b"two")]:
        (tmp_path / name).write_bytes(content)
        agent.step(tmp_path / name, at("yard"))
    assert belief(agent).looks == 2


def test_two_percepts_of_one_frame_are_one_look_and_the_cued_one_counts(agent_for):
    agent = agent_for(prior=0.5)
    agent.step([look(0.6), look(0.99, cue=None)], at("yard"))
    assert (belief(agent).looks, belief(agent).probability) == (1, pytest.approx(0.6))


def test_eyes_that_always_see_what_is_cued_prove_nothing(agent_for):
    agent = agent_for(prior=0.1, correlation=0, cue_bias=1)
    for _ in range(10):
        agent.step([Percept("seen", "dog", "animals", 0.99, cue="animals")], at("yard"))
    assert belief(agent).probability == pytest.approx(0.1)


def test_uncued_sightings_give_way_to_cued_looks(agent_for):
    agent = agent_for(prior=0.5)
    agent.step([look(0.99, cue=None)], at("yard"))
    assert not belief(agent).cued
    agent.step([look(0.2)])
    agent.step([look(0.99, cue=None)])
    assert (belief(agent).cued, belief(agent).looks, belief(agent).probability) == (True, 1, pytest.approx(0.2))


def test_the_label_is_the_one_with_the_most_support(agent_for):
    agent = agent_for()
    for presence, guess in [(0.1, "cat"), (0.9, "dog"), (0.2, "cat")]:
        agent.step([look(presence, guess=guess)], at("yard"))
    assert belief(agent).label == "dog"


def test_a_removed_belief_starts_afresh_and_an_old_one_follows_a_change(agent_for):
    agent = agent_for(prior=0.5, correlation=1)
    agent.step([look(0.01)], at("yard"))
    agent.step([look(0.9)], withdraw={"belief": {}})
    assert (belief(agent).looks, belief(agent).probability) == (1, pytest.approx(0.9))
    for _ in range(evidence.WINDOW):
        agent.step([look(0.2)])
    assert belief(agent).probability == pytest.approx(0.2)


def test_beliefs_need_a_place_and_the_stalest_go_first(agent_for, monkeypatch):
    monkeypatch.setattr(evidence, "MOST_BELIEFS", 2)
    agent = agent_for()
    for place in ["", "a", "b", "a", "c", ""]:
        agent.step([look(1.0)], at(place))
    assert [fact.place for fact in agent.engine.facts("belief")] == ["a", "c"]
