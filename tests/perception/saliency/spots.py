"""A made-up study: grey pictures with a red and a blue square, whose viewers look at the red one."""

import numpy as np
from PIL import Image

HEIGHT, WIDTH = 96, 128


def spotted(random):
    """The picture, and x and y of the red square."""
    picture = random.integers(100, 130, (HEIGHT, WIDTH, 3), dtype=np.uint8)
    for colour in ((0, 0, 255), (255, 0, 0)):
        x, y = random.integers(10, WIDTH - 10), random.integers(10, HEIGHT - 10)
        picture[y - 7 : y + 8, x - 7 : x + 8] = colour
    return picture, x, y


def write_study(folder, pictures=24):
    """The last quarter is the test split."""
    random, lines = np.random.default_rng(0), ["image,subject,x,y,split"]
    (folder / "images").mkdir(parents=True)
    for number in range(pictures):
        picture, x, y = spotted(random)
        Image.fromarray(picture).save(folder / "images" / f"{number:02}.png", compress_level=1)
        split = "test" if number >= pictures * 3 / 4 else "train"
        for index, (dx, dy) in enumerate(random.uniform(-4, 4, (9, 2))):
            lines.append(f"{number:02}.png,viewer{index % 3},{x + dx:.1f},{y + dy:.1f},{split}")
    (folder / "fixations.csv").write_text("\n".join(lines) + "\n")
    return folder
