"""Random streams that are named, so that none depends on what else was drawn."""

import hashlib
import json

import numpy as np


def stream(seed: int, *key: str | int | float | None) -> np.random.Generator:
    """The generator for this seed and key, independent of every other key's."""
    digest = hashlib.sha256(json.dumps([seed, *key]).encode()).digest()
    return np.random.Generator(np.random.SFC64(np.frombuffer(digest, dtype="<u4")))
