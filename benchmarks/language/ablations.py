"""Does attention work? Trains variants of the shipped models, and compares each with its control on the test split.

    python -m benchmarks.language.ablations DATA WORK [VARIANT...]

DATA holds flickr8k and daquar. WORK keeps the features, models and results, so a second run only prints.
"""

import pickle
import sys
from functools import cache
from pathlib import Path

import numpy as np

from exgate.commands.language_options import interval
from exgate.perception.data.annotations import in_split
from exgate.perception.evaluation.metrics import bootstrap
from exgate.perception.language import Answerer, Captioner
from exgate.perception.language.answering import evaluate as answering
from exgate.perception.language.captioning import evaluate as captioning
from exgate.perception.language.captioning.metrics import bleu, bleu_counts
from exgate.perception.language.cards import AnswerRecipe, CaptionRecipe
from exgate.perception.language.tables import read_captions, read_questions
from exgate.perception.language.words import split_words

ONE_MORE_EPOCH = {"start_from": "flickr8k", "epochs": 1, "rate": 0.002, "seed": 1}
# Each variant's recipe, or None for the shipped model, and its control.
CAPTIONERS = {
    "flickr8k": (None, None),
    "soft": (ONE_MORE_EPOCH, None),
    "hard": (ONE_MORE_EPOCH | {"attention": "hard"}, "soft"),
    "uniform": (ONE_MORE_EPOCH | {"attention": "uniform"}, "soft"),
    "bilinear": (ONE_MORE_EPOCH | {"scoring": "bilinear"}, "soft"),
}
ANSWERERS = {
    "daquar": (None, None),
    "question-only": ({"attention": "blind", "grid": 1}, "daquar"),
    "single": ({"members": 1}, None),
    "no-attention": ({"members": 1, "attention": "uniform"}, "single"),
    "one-hop": ({"members": 1, "hops": 1}, "single"),
    "lstm": ({"members": 1, "encoder": "lstm"}, "single"),
    "refine-picture": ({"members": 1, "refine": "picture"}, "single"),
    "other-seed": ({"members": 1, "seed": 1}, "single"),
}
data, work, *wanted = sys.argv[1:]
data, work = Path(data), Path(work)
captions = cache(lambda: read_captions(data / "flickr8k"))
questions = cache(lambda: read_questions(data / "daquar"))


def measure_captioner(name, choices):
    if choices and not (work / name).exists():
        from exgate.perception.language import fit_captioner

        fit_captioner(captions(), work / name, CaptionRecipe(**choices), cache=work / "cache")
    report = captioning.evaluate(Captioner.load(choices and work / name, threads=1), captions(), cache=work / "cache")
    counts = [
        bleu_counts(split_words(report.captions[str(one.file)]), [text.words for text in one.texts])
        for one in in_split(captions(), "test")
    ]
    return report, np.array(counts), np.arange(len(counts))


def measure_answerer(name, choices):
    if choices and not (work / name).exists():
        from exgate.perception.language import fit_answerer

        fit_answerer(questions(), work / name, AnswerRecipe(**choices), cache=work / "cache")
    report = answering.evaluate(Answerer.load(choices and work / name, threads=1), questions(), cache=work / "cache")
    tested = enumerate(in_split(questions(), "test"))
    pictures = [row for row, one in tested for text in one.texts if len(text.answers) == 1]
    return report, np.array(report.right), np.array(pictures)


def compare(variants, measure, headline, cells):
    results = {}
    for name, (choices, control) in variants.items():
        path = work / f"{name}.result"
        if not path.exists() and (name in wanted or not wanted):
            path.write_bytes(pickle.dumps(measure(name, choices)))
        if path.exists():
            report, own, pictures = results[name] = pickle.loads(path.read_bytes())
            gain = ""
            if control in results:
                other = results[control][1]
                [gain] = bootstrap(lambda by, a=own, b=other: headline(a, by) - headline(b, by), pictures)
                gain = f"{interval(gain)} over {control}"
            print("|", " | ".join([name, *cells(report), gain]), "|", flush=True)


work.mkdir(parents=True, exist_ok=True)
print("| Captioner | BLEU-1 | BLEU-4 | CIDEr-D | BLEU-4, shuffled | Gain |")
compare(
    CAPTIONERS,
    measure_captioner,
    lambda counts, weights: bleu(counts * weights[:, None])[3],
    lambda report: [
        *(interval(report.scores.bleu1), interval(report.scores.bleu4)),
        *(interval(report.scores.cider, decimals=3), interval(report.shuffled.bleu4)),
    ],
)
print("\n| Answerer | Accuracy | Shuffled | Known | Right when known | Calibration error | Gain |")
compare(
    ANSWERERS,
    measure_answerer,
    lambda right, weights: 100 * np.average(right, weights=weights),
    lambda report: [
        interval(share, 100)
        for share in (report.accuracy, report.shuffled, report.known, report.right_when_known, report.calibration_error)
    ],
)
