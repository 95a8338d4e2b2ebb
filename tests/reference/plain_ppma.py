"""The supplement's algorithms in plain, vectorised NumPy, with no shortcut and no shared code."""

import numpy as np
from scipy.special import ndtr, ndtri


def basis(u, knots):
    return np.column_stack([np.ones(len(u)), u, np.maximum(u[:, None] - knots, 0)])


def gibbs(u, v, knot_count, rng, iterations=2000, burn_in=1000, thin=10, prior=1e-4):
    """The knots, and the kept draws of the coefficients and of σ."""
    knots = u.min() + np.arange(1, knot_count + 1) * np.ptp(u) / (knot_count + 1)
    c = basis(u, knots)
    gram, cross = c.T @ c, c.T @ v
    penalty = np.diag([0.0, 0.0] + [1.0] * knot_count)
    sigma2 = tau2 = 1.0
    coefficients, sds = [], []
    for iteration in range(1, iterations + 1):
        covariance = np.linalg.inv(gram + sigma2 / tau2 * penalty)
        noise = np.linalg.cholesky(sigma2 * covariance) @ rng.standard_normal(len(cross))
        beta = covariance @ cross + noise
        residuals = v - c @ beta
        tau2 = (prior + beta[2:] @ beta[2:] / 2) / rng.standard_gamma(prior + knot_count / 2)
        sigma2 = (prior + residuals @ residuals / 2) / rng.standard_gamma(prior + len(v) / 2)
        if iteration > burn_in and iteration % thin == 0:
            coefficients.append(beta)
            sds.append(np.sqrt(sigma2))
    return knots, np.array(coefficients), np.array(sds)


def selection_imputations(x, y, on_x, kept, rng, burn_in=200, thin=4):
    missing, y, c, imputations = np.isnan(y), y.copy(), np.zeros(2), []
    y[missing] = np.polyval(np.polyfit(x[~missing], y[~missing], 1), x[missing])

    def coefficients(design, response, variance):
        inverse = np.linalg.inv(design.T @ design)
        return rng.multivariate_normal(inverse @ design.T @ response, variance * inverse)

    for iteration in range(1, burn_in + thin * kept + 1):
        design = np.column_stack([np.ones(len(x)), on_x * x + y])
        below, share = ndtr(-design @ c), rng.random(len(x))
        u = design @ c + ndtri(np.where(missing, below + share * (1 - below), share * below))
        c = coefficients(design, u, 1)
        design = np.column_stack([np.ones(len(x)), x, u])
        rss = np.linalg.lstsq(design[~missing], y[~missing])[1][0]
        variance = rss / rng.chisquare((~missing).sum() - 3)
        fitted = design[missing] @ coefficients(design[~missing], y[~missing], variance)
        y[missing] = rng.normal(fitted, np.sqrt(variance))
        if iteration > burn_in and iteration % thin == 0:
            imputations.append(y[missing])
    return np.array(imputations)


def draw_lines(u, v, residual_variance, rng):
    design = np.column_stack([np.ones(len(u)), u])
    inverse = np.linalg.inv(design.T @ design)
    noise = np.linalg.cholesky(inverse) @ rng.standard_normal((2, len(residual_variance)))
    return (inverse @ design.T @ v)[:, None] + np.sqrt(residual_variance) * noise


def line_rss(u, v):
    return len(u) * v.var() * (1 - np.corrcoef(u, v)[0, 1] ** 2)


def nearest_donor(x, pool, donor_x):
    order = np.argsort(donor_x)
    ranked = donor_x[order]
    above = np.clip(np.searchsorted(ranked, x), 1, len(pool) - 1)
    return pool[order[above - (x - ranked[above - 1] < ranked[above] - x)]]


def s_ppma(x, y, lam, knot_count, rng):
    """The estimate and its standard error."""
    seen = ~np.isnan(y)
    x_missing = x[~seen]
    if lam == 0:
        knots, betas, sds = gibbs(x[seen], y[seen], knot_count, rng)
        imputed = rng.normal(betas @ basis(x_missing, knots).T, sds[:, None])
    else:
        y_star = y[seen] if np.isinf(lam) else x[seen] + lam * y[seen]
        knots, betas, sds = gibbs(y_star, x[seen], knot_count, rng)
        variance = line_rss(y_star, x[seen]) / rng.chisquare(seen.sum() - 2, 100)
        a, b = draw_lines(y_star, x[seen], variance, rng)
        pool = ((x_missing[:, None] - a) / b).ravel()
        c = basis(pool, knots)
        donors = np.array(
            [
                nearest_donor(x_missing, pool, c @ beta + sd * rng.standard_normal(len(pool)))
                for beta, sd in zip(betas, sds, strict=True)
            ]
        )
        imputed = donors if np.isinf(lam) else (donors - x_missing) / lam
    completed = np.hstack([np.tile(y[seen], (len(imputed), 1)), imputed])
    means = completed.mean(axis=1)
    within = completed.var(axis=1, ddof=1).mean() / len(y)
    return means.mean(), np.sqrt(within + (1 + 1 / len(means)) * means.var(ddof=1))


def bayes(x, y, lam, draws, rng):
    """Draws of the mean of Y."""
    seen = ~np.isnan(y)
    r, m = seen.sum(), (~seen).sum()

    def draw_mean(values, variance):
        return rng.normal(values.mean(), np.sqrt(variance / len(values)))

    def draw_variance(values, count):
        return len(values) * values.var() / rng.chisquare(len(values) - 1, count)

    share = rng.beta(r + 0.5, m + 0.5, draws)
    v0 = draw_variance(x[~seen], draws)
    if lam == 0:
        rss = line_rss(x[seen], y[seen])
        a, b = draw_lines(x[seen], y[seen], rss / rng.chisquare(r - 2, draws), rng)
        mu1 = draw_mean(x[seen], draw_variance(x[seen], draws))
        return a + b * (share * mu1 + (1 - share) * draw_mean(x[~seen], v0))
    y_star = y[seen] if np.isinf(lam) else x[seen] + lam * y[seen]
    rss = line_rss(y_star, x[seen])
    residual = rss / rng.chisquare(r - 2, draws)
    for _ in range(20):
        bad = v0 <= residual
        if not bad.any():
            break
        v0[bad] = draw_variance(x[~seen], bad.sum())
        residual[bad] = rss / rng.chisquare(r - 2, bad.sum())
    mu0 = draw_mean(x[~seen], np.maximum(v0, residual))
    a, b = draw_lines(y_star, x[seen], residual, rng)
    w1 = draw_mean(y_star, draw_variance(y_star, draws))
    mean_star = share * w1 + (1 - share) * (mu0 - a) / b
    mean_x = share * (a + b * w1) + (1 - share) * mu0
    return mean_star if np.isinf(lam) else (mean_star - mean_x) / lam


def proxy(z, y):
    seen = ~np.isnan(y)
    design = np.column_stack([np.ones(len(y)), z])
    return design @ np.linalg.lstsq(design[seen], y[seen])[0]


def ml(x, y, lam):
    seen = ~np.isnan(y)
    (s_xx, s_xy), (_, s_yy) = np.cov(x[seen], y[seen])
    g = s_yy / s_xy if np.isinf(lam) else (s_xy + lam * s_yy) / (s_xx + lam * s_xy)
    return y[seen].mean() + g * (x.mean() - x[seen].mean())
