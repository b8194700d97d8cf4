import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from sacrebleu.metrics import BLEU

from exgate.perception.language.captioning.metrics import bleu, bleu_counts, cider

sentences = st.lists(st.sampled_from(["a", "dog", "runs"]), min_size=1, max_size=12)
pictures = st.lists(st.tuples(sentences, st.lists(sentences, min_size=3, max_size=3)), min_size=2, max_size=8)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(pictures)
def test_bleu_and_cider_agree_with_sacrebleu_and_pycocoevalcap(corpus):
    captions, references = zip(*corpus, strict=True)
    said = {row: [" ".join(words)] for row, words in enumerate(captions)}
    truth = {row: [" ".join(words) for words in own] for row, own in enumerate(references)}
    ours = bleu(np.array(list(map(bleu_counts, captions, references))))

    sacre = BLEU(tokenize="none", smooth_method="none")
    streams = list(zip(*truth.values(), strict=True))
    assert ours[3] == pytest.approx(sacre.corpus_score([one for [one] in said.values()], streams).score)
    coco = 100 * np.array(Bleu().compute_score(truth, said, verbose=0)[0])
    np.testing.assert_allclose(ours[ours > 0], coco[ours > 0], rtol=1e-6)  # it smooths a zero
    np.testing.assert_allclose(cider(captions, references), Cider().compute_score(truth, said)[1], atol=1e-9)
