"""Named random streams, none of which depends on what else was drawn."""

import hashlib
import json

import numpy as np

from nonignorable.estimators.arrays import Integers


def state(seed: int, *key: str | int | float | None) -> Integers:
    """Return a generator's four words of state, independent of those of every other seed or key."""
    digest = hashlib.sha256(json.dumps([seed, *key]).encode()).digest()
    return np.frombuffer(digest, dtype="<u8").copy()


def stream(seed: int, *key: str | int | float | None) -> np.random.Generator:
    return np.random.Generator(np.random.SFC64(state(seed, *key).view("<u4")))
