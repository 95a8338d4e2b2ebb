import numpy as np
from scipy import optimize, special, stats


def draw(n, rng, rho, rate):
    """The proxy's correlation with Y is rho. Response rises with Y and with an instrument."""
    z, instrument, error, noise = rng.normal(size=(4, n))
    y = 7 + rho * z + np.sqrt(1 - rho**2) * error
    missing = (y - 7 + instrument + noise) / np.sqrt(3) < special.ndtri(1 - rate)
    return y, z, missing, {"instrument": instrument}


def heckman(y, x, z, lam, rng, extra):
    """Heckman's two steps: a probit of response, and then a regression with its Mills ratio."""
    seen, ones = ~np.isnan(y), np.ones(len(y))
    w, sign = np.column_stack([ones, z, extra["instrument"]]), np.where(seen, 1, -1)
    probit = optimize.minimize(lambda b: -special.log_ndtr(sign * (w @ b)).sum(), np.zeros(3))
    index = w[seen] @ probit.x
    design = np.column_stack([ones[seen], z[seen], stats.norm.pdf(index) / special.ndtr(index)])
    intercept, slope, selection = np.linalg.lstsq(design, y[seen])[0]
    return {"estimate": intercept + slope * z.mean(), "selection": selection}
