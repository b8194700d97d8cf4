"""Batched captions against a plain PyTorch loop with the same weights, input size, beams and threads.

python -m benchmarks.language.speed FOLDER_OF_PICTURES [COUNT] [THREADS]
"""

import statistics
import sys
import time
from pathlib import Path

import numpy as np
import torch

from exgate.perception.data.pictures import list_pictures
from exgate.perception.language import Captioner
from exgate.perception.language.captioning.captioner import BEAMS, BONUS
from exgate.perception.language.captioning.fit import load_network
from exgate.perception.language.features.encoder import grid_of
from exgate.perception.language.features.export import Tokens
from exgate.perception.language.words import EDGE, UNKNOWN
from exgate.perception.networks.backbones import open_backbone

REPEATS = 3

folder, count, threads = [*sys.argv[1:], *["64", "2"][len(sys.argv) - 2 :]]
paths = list_pictures(Path(folder))[: int(count)]
torch.set_num_threads(int(threads))
captioner, network = Captioner.load(threads=int(threads)), load_network("flickr8k")
backbone = Tokens(open_backbone(captioner.card.encoding.backbone, captioner.card.encoding.side)).eval()


@torch.inference_mode()
def plain_search(grid):
    """The usual search: one picture, its beams as a batch, and a stop once no beam can win."""
    cells, keys, hidden, memory = network.look(torch.from_numpy(grid)[None])
    hidden, memory, prior = hidden[:, None], memory[:, None], torch.zeros(cells.shape[:2])
    sentences, scores, best = torch.full((1, 1), EDGE), torch.zeros(1), (-np.inf, [])
    for place in range(captioner.card.longest + 1):
        chances, _, hidden, memory = network.step(cells, keys, prior, sentences[None, :, -1], hidden, memory)
        totals = scores[:, None] + chances[0]
        closed, beam = totals[:, EDGE].max(0)
        totals[:, [EDGE, UNKNOWN]] = -np.inf
        scores, picks = totals.flatten().topk(BEAMS)
        if place and (closed >= scores[-1] or place == captioner.card.longest):
            best = max(best, (closed.item(), sentences[beam, 1:].tolist()))
        scores += BONUS
        if scores[0] <= best[0]:
            break
        parents, words = picks // totals.shape[1], picks % totals.shape[1]
        sentences = torch.cat([sentences[parents], words[:, None]], 1)
        hidden, memory = hidden[:, parents], memory[:, parents]
    return tuple(captioner.vocabulary.words[word] for word in best[1])


@torch.inference_mode()
def plain_caption(path):
    tokens = backbone(torch.tensor(captioner.prepare(path))[None])[0].numpy()
    return plain_search(grid_of(tokens, captioner.card.recipe.grid))


def compare(title, plain, ours):
    seconds, said = {plain: [], ours: []}, {}
    for _ in range(REPEATS):
        for way in seconds:
            start = time.perf_counter()
            said[way] = way()
            seconds[way].append(time.perf_counter() - start)
    theirs, mine = (1000 * statistics.median(own) / len(paths) for own in seconds.values())
    same = np.mean([words == caption.words for words, caption in zip(said[plain], said[ours], strict=True)])
    print(f"| {title} | {theirs:.1f} ms | {mine:.1f} ms | {theirs / mine:.1f} | {same:.0%} |", flush=True)


plain_caption(paths[0])
grids = np.stack([captioner.grid(path) for path in paths])
print("| Work | Plain loop | exgate | Times faster | Same caption |")
compare("File to caption", lambda: list(map(plain_caption, paths)), lambda: list(captioner.describe_all(paths)))
compare("The search alone", lambda: list(map(plain_search, grids)), lambda: captioner.decode(grids))
