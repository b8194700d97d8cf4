"""Cuts text into words, and numbers them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

EDGE, UNKNOWN = 0, 1
MARKS = ("<edge>", "<unknown>")
"""An edge starts a caption, ends it, and pads a question."""
INSIDE_WORDS = "-'"
UNSPACED = r"[\u3040-\u30ff\u3400-\u9fff]"  # kana and Chinese characters
OWN_WORD = re.compile(rf"'s\b|{UNSPACED}")
NO_SPACE = re.compile(rf" (?='s\b)|(?<={UNSPACED}) (?={UNSPACED})")


def split_words(text: str) -> list[str]:
    """In lower case, without punctuation. A possessive 's is a word, and so is a Chinese or Japanese character."""
    text = unicodedata.normalize("NFKC", text).lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    marks = {
        ord(mark): " " for mark in set(text) if unicodedata.category(mark)[0] in "PSC" and mark not in INSIDE_WORDS
    }
    parts = OWN_WORD.sub(r" \g<0> ", text.translate(marks)).split()
    return [word for part in parts if (word := part if part == "'s" else part.strip(INSIDE_WORDS))]


def join_words(words: Iterable[str]) -> str:
    return NO_SPACE.sub("", " ".join(words))


def commonest(texts: Iterable[Sequence[str]], least: int, most: int) -> list[str]:
    """Of the words that occur at least `least` times, the `most` commonest."""
    counts = Counter(word for words in texts for word in words)
    return sorted((word for word in counts if counts[word] >= least), key=lambda word: (-counts[word], word))[:most]


class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None:
        self.words = (*MARKS, *words)
        self._numbers = {word: number for number, word in enumerate(self.words)}

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: str) -> bool:
        return word in self._numbers

    def encode(self, texts: Sequence[Sequence[str]], length: int) -> NDArray[np.int64]:
        """(texts, length), cut or padded with edges."""
        table = np.full((len(texts), length), EDGE, np.int64)
        for row, words in zip(table, texts, strict=True):
            row[: len(words)] = [self._numbers.get(word, UNKNOWN) for word in words[:length]]
        return table
