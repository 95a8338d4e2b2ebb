"""This module converts between the two scales of the sensitivity parameter.

Missingness depends on X + λY or, which is the same, on (1 − φ)X + φY with φ = λ / (1 + λ).
"""

import math


def phi_of(lam: float) -> float:
    return 1.0 if math.isinf(lam) else lam / (1 + lam)


def lambda_of(phi: float) -> float:
    return math.inf if phi == 1 else phi / (1 - phi)
