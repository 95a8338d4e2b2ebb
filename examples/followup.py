import numpy as np


def draw(n, rng, correlation):
    """Two correlated covariates, one skewed; large outcomes go missing."""
    z = rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], n)
    z[:, 0] = np.exp(z[:, 0] / 2)
    y = 2 * z[:, 0] + z[:, 1] + rng.gamma(4, 0.5, n)
    return y, z, rng.logistic(size=n) < 0.5 * (y - 5)


def inverse_regression(y, x, z, lam, rng, resamples):
    """Invert the line of proxy on outcome that joins the respondents' lower and upper halves."""

    def estimate(rows):
        seen = rows[~np.isnan(y[rows])]
        low, high = np.array_split(seen[np.argsort(y[seen])], 2)
        slope = (x[high].mean() - x[low].mean()) / (y[high].mean() - y[low].mean())
        return y[seen].mean() + (x[rows].mean() - x[seen].mean()) / slope

    again = [estimate(rows) for rows in rng.integers(len(y), size=(resamples, len(y)))]
    return estimate(np.arange(len(y))), np.std(again, ddof=1)
