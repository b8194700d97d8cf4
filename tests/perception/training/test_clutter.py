import numpy as np

from exgate.perception.training.clutter import Examples, cluttered

LEVELS = np.array([40, 200], np.uint8)
PLAIN = Examples(np.broadcast_to(LEVELS[:, None, None, None], (2, 16, 16, 3)), np.eye(2, dtype=np.float32))


def test_the_contents_say_what_was_blended_in():
    shown = cluttered(PLAIN, np.zeros(400, np.intp), np.random.default_rng(0), overlaid=0.6, flip=True)
    blended = np.median(shown.pictures, axis=(1, 2, 3)) > 80
    assert shown.contents[:, 0].all()
    assert (blended == shown.contents[:, 1]).all()
    assert 0.22 < blended.mean() < 0.38  # half of the partners are of the same class


def test_pictures_are_mirrored_only_when_allowed():
    picture = np.zeros((1, 16, 16, 3), np.uint8)
    picture[:, :, :8] = 255

    def mirrored(flip):
        rows = np.zeros(100, np.intp)
        shown = cluttered(Examples(picture, PLAIN.contents[:1]), rows, np.random.default_rng(0), overlaid=0, flip=flip)
        return (shown.pictures[:, :, :8].mean((1, 2, 3)) < shown.pictures[:, :, 8:].mean((1, 2, 3))).mean()

    assert mirrored(False) == 0
    assert 0.3 < mirrored(True) < 0.7
