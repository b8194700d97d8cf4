"""Pictures of two coloured squares, with captions and questions, and a tiny backbone with random weights."""

import csv
import itertools
import json

import numpy as np
from PIL import Image

COLOURS = {"red": (230, 20, 20), "green": (20, 200, 20), "blue": (20, 20, 230)}
PAIRS = list(itertools.product(COLOURS, repeat=2))


def picture(left, right, seed=0):
    pixels = np.empty((32, 32, 3))
    pixels[:, :16], pixels[:, 16:] = COLOURS[left], COLOURS[right]
    return (pixels + np.random.default_rng(seed).normal(0, 8, pixels.shape)).clip(0, 255).astype(np.uint8)


def write_tables(folder):
    (folder / "images").mkdir(parents=True)
    captions, questions = [("image", "split", "caption")], [("image", "split", "question", "answer")]
    for number, (split, (left, right)) in enumerate(itertools.product(["train"] * 3 + ["test"], PAIRS)):
        Image.fromarray(picture(left, right, number)).save(folder / "images" / (name := f"{number}.png"))
        captions.append((name, split, f"A {left} square beside a {right} one."))
        questions += [(name, split, "What is on the left?", left), (name, split, "What is on the right?", right)]
    for name, rows in (("captions.csv", captions), ("questions.csv", questions)):
        with (folder / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    return folder


def write_backbone(folder):
    import timm
    import torch
    from safetensors.torch import save_file

    torch.manual_seed(0)
    sizes = {"depth": 1, "embed_dim": 24}
    model = timm.create_model("vit_tiny_patch16_224", img_size=32, **sizes)
    model.pos_embed.data *= 10  # so that left and right differ
    model.blocks[0].attn.proj.weight.data *= 30  # so that the class token tells of the picture
    config = {"architecture": "vit_tiny_patch16_224", "model_args": sizes, "pretrained_cfg": {"fixed_input_size": True}}
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(config))
    save_file(model.state_dict(), folder / "model.safetensors")
    return str(folder)
