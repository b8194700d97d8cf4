"""What a cue does to captions, and how often unfamiliar pictures are flagged.

    python -m benchmarks.language.cues DATA WORK

A thing counts as there when one of a picture's five captions names it. The pictures are Flickr8k's val split.
"""

import sys
from pathlib import Path

import numpy as np

from exgate.commands.language_options import interval
from exgate.perception.data.annotations import in_split
from exgate.perception.evaluation.metrics import proportion
from exgate.perception.language import Answerer, Captioner
from exgate.perception.language.captioning.metrics import bleu, bleu_counts
from exgate.perception.language.features.store import Store
from exgate.perception.language.tables import read_captions, read_questions

PICTURES = 300
THINGS = {
    "dog": {"dog", "dogs", "puppy"},
    "ball": {"ball", "balls", "football", "basketball"},
    "water": {"water", "ocean", "lake", "river", "pool", "wave"},
    "bike": {"bike", "bikes", "bicycle", "motorcycle", "biker", "cyclist"},
}
PEOPLE = {"man", "woman", "boy", "girl", "child", "person", "people", "baby", "men", "women", "children"}

data, work = map(Path, sys.argv[1:])
captioner, answerer = Captioner.load(threads=1), Answerer.load(threads=1)
store = Store(captioner.encoder, captioner.card.recipe.grid, work / "cache")
photographs = read_captions(data / "flickr8k")
examples = in_split(photographs, "val")[:PICTURES]
grids, references = store.grids(examples), [[text.words for text in one.texts] for one in examples]
there = np.array(
    [[any(not names.isdisjoint(words) for words in own) for own in references] for names in THINGS.values()]
)

print(f"| Strength | Named, of {there.sum()} there | Named, of {(~there).sum()} not there | BLEU-4 |")
plain = captioner.decode(grids)
for strength in (0, 1, 3):
    said = [captioner.decode(grids, cue=thing, strength=strength) if strength else plain for thing in THINGS]
    named = np.array(
        [[not names.isdisjoint(one.words) for one in own] for names, own in zip(THINGS.values(), said, strict=True)]
    )
    counts = [bleu_counts(one.words, truth) for own in said for one, truth in zip(own, references, strict=True)]
    shares = (interval(proportion(named[rows]), 100) for rows in (there, ~there))
    print(f"| {strength} | {' | '.join(shares)} | {bleu(np.array(counts))[3]:.1f} |", flush=True)

outdoors = store.grids(in_split(photographs, "test"))
rooms = store.grids(in_split(read_questions(data / "daquar"), "test"))
for model in (captioner, answerer):
    flagged = (100 - 100 * model.familiar(own).mean() for own in (outdoors, rooms))
    print("{} flags {:.1f}% of Flickr8k's test pictures and {:.1f}% of DAQUAR's.".format(model.name, *flagged))
peopled = np.mean([not PEOPLE.isdisjoint(one.words) for one in captioner.decode(rooms[:100])])
print(f"Of the captions of 100 rooms, {peopled:.0%} name a person.")
