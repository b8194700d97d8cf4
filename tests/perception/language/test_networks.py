import pytest
import torch

from exgate.perception.language.answering.fit import temperature
from exgate.perception.language.answering.network import AnswerNetwork
from exgate.perception.language.captioning.losses import Reading, read, reinforce, unevenness
from exgate.perception.language.captioning.network import CaptionNetwork
from exgate.perception.language.cards import AnswerRecipe, CaptionRecipe


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def stepwise(network, grid, words, prior=None):
    """Each word's log probability by the step that decoding uses."""
    cells, keys, hidden, memory = network.look(grid[None])
    state, last, chances = (hidden[:, None], memory[:, None]), 0, []
    for word in words:
        prior = torch.zeros(1, 4) if prior is None else prior
        odds, _, *state = network.step(cells, keys, prior, torch.tensor([[last]]), *state)
        chances.append(odds[0, 0, last := word])
    return torch.stack(chances)


@pytest.mark.parametrize("choice", [{"scoring": "additive"}, {"scoring": "bilinear"}, {"attention": "uniform"}])
def test_training_reads_captions_of_mixed_lengths_as_decoding_does(choice):
    network, grids = CaptionNetwork(CaptionRecipe(width=16, **choice), 6, 7).eval(), torch.randn(2, 5, 6)
    captions, owners = torch.tensor([[2, 0, 0, 0], [3, 4, 5, 0], [6, 2, 0, 0]]), torch.tensor([0, 1, 0])
    reading = read(network, grids, owners, captions)
    for row, words in enumerate([[2, 0], [3, 4, 5, 0], [6, 2, 0]]):
        expected = stepwise(network, grids[owners[row]], words)
        torch.testing.assert_close(reading.likelihood[reading.caption == row], expected)


def test_reinforce_estimates_the_gradient_of_the_expected_likelihood():
    network, grid = CaptionNetwork(CaptionRecipe(width=16, attention="hard"), 6, 7).eval(), 3 * torch.randn(5, 6)
    each = torch.cat([stepwise(network, grid, [0], 1e3 * cell[None]) for cell in torch.eye(4)]).detach()
    _, keys, hidden, _ = network.look(grid[None])
    [exact] = torch.autograd.grad(-network.scores(keys, hidden[:, None]).softmax(-1)[0, 0] @ each, network.score.weight)

    draws = torch.zeros(4000, dtype=torch.long)
    reading = read(network, grid[None], draws, draws[:, None])
    [estimate] = torch.autograd.grad(reinforce(reading), network.score.weight)
    assert (estimate - exact).norm() < 0.1 * exact.norm()
    assert (reading.likelihood - reading.baseline).square().mean() < reading.likelihood.square().mean()


def test_the_penalty_is_zero_when_each_cell_gets_one_look():
    def penalty(cells):
        return unevenness(Reading(torch.zeros(2, dtype=torch.long), None, torch.eye(2)[cells].log())).item()

    assert (penalty([0, 1]), penalty([0, 0])) == (0, 1)


@pytest.mark.parametrize("encoder", ["lstm", "cnn"])
@pytest.mark.parametrize("refine", ["question", "picture"])
def test_padding_changes_no_answer_and_word_order_does(encoder, refine):
    recipe = AnswerRecipe(width=12, grid=2, hops=3, encoder=encoder, refine=refine)
    network, grids = AnswerNetwork(recipe, 6, 7, [2, -1, 4]).eval(), torch.randn(1, 5, 6)
    short, padded, turned = (
        network(grids, torch.tensor([0]), torch.tensor([words])) for words in ([2, 3], [2, 3, 0, 0, 0], [3, 2])
    )
    torch.testing.assert_close(short.scores, padded.scores)
    assert not torch.allclose(short.scores, turned.scores)
    assert short.attention.shape == (1, 3, 4)


def test_a_blind_network_ignores_the_picture():
    network = AnswerNetwork(AnswerRecipe(width=12, grid=2, attention="blind"), 6, 7, [2, -1]).eval()
    scores = network(torch.randn(2, 5, 6), torch.tensor([0, 1]), torch.tensor([[2, 3], [2, 3]])).scores
    torch.testing.assert_close(scores[0], scores[1])


def test_the_temperature_undoes_overconfidence():
    true = 2 * torch.randn(3000, 4)
    right = true.softmax(1).multinomial(1)[:, 0] == true.argmax(1)
    assert temperature(3 * true, right.float()) == pytest.approx(3, rel=0.1)
