import numpy as np


def median(y, x, z, lam, rng):
    return np.nanmedian(y), 0.3
