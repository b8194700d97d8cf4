"""Proposes categories: classes that are mistaken for one another go together."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import cut_tree, linkage

from exgate.errors import InputError
from exgate.perception.runtime.signals import Floats

SOFTNESS = 0.15  # of likeness. A good model makes too few outright mistakes to group by, so near misses count.


def propose_categories(
    classes: Sequence[str], likeness: Floats, contents: Floats, groups: int | None
) -> dict[str, tuple[str, ...]]:
    """likeness, contents: (pictures, classes). Each category is named `like-CLASS` after its most typical class."""
    groups = groups or min(len(classes), max(2, round(len(classes) ** 0.5)))
    if groups > len(classes):
        raise InputError(f"cannot make {groups} categories of {len(classes)} classes.")
    if len(classes) == 1:
        return {f"like-{classes[0]}": (classes[0],)}
    belief = np.exp(likeness / SOFTNESS)
    confusions = contents.T @ (belief / belief.sum(1, keepdims=True))
    profiles = np.sqrt(confusions / confusions.sum(1, keepdims=True).clip(1e-9))
    group_of = cut_tree(linkage(profiles, "ward"), groups)[:, 0]
    categories = {}
    for group in np.unique(group_of):
        members = np.flatnonzero(group_of == group)
        typical = int(members[(profiles[members] @ profiles[members].mean(0)).argmax()])
        categories[f"like-{classes[typical]}"] = tuple(classes[member] for member in members.tolist())
    return dict(sorted(categories.items()))
