"""Names a piece of training by all that decides its result, so that only the same work is ever resumed."""

import hashlib

import numpy as np


def job_name(*parts: object) -> str:
    """An array counts by its bytes, and anything else by its `repr`."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    return digest.hexdigest()[:16]
