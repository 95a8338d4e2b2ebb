import numpy as np
import pytest
from scipy import stats

from nonignorable.estimators.ppma import variates


def test_uniforms_are_those_of_numpys_sfc64():
    generator = np.random.Generator(np.random.SFC64(3))
    state = generator.bit_generator.state["state"]["state"].copy()
    ours = np.concatenate([variates.uniforms(state, 500), variates.uniforms(state, 500)])
    assert np.array_equal(ours, generator.random(1000))


def test_normals_fill_every_part_of_the_curve_and_its_tails(rng):
    values = variates.normals(variates.state_from(rng), 8_000_000)
    edges = np.concatenate([[-np.inf], np.linspace(-4.4, 4.4, 441), [np.inf]])
    expected = len(values) * np.diff(stats.norm.cdf(edges))
    assert stats.chisquare(np.histogram(values, edges)[0], expected).pvalue > 0.001
    assert abs(np.corrcoef(values[1:], values[:-1])[0, 1]) < 4 / np.sqrt(len(values))


@pytest.mark.parametrize("df", [1.00002, 2, 3.5, 49, 5000])
def test_chi_squares(df, rng):
    values = variates.chi_squares(variates.state_from(rng), df, 400_000)
    assert stats.kstest(values, stats.chi2(df).cdf).pvalue > 0.001


def test_exponentials(rng):
    values = variates.exponentials(variates.state_from(rng), 400_000)
    assert stats.kstest(values, stats.expon.cdf).pvalue > 0.001


def test_truncated_normals(rng):
    bounds = [-3, -0.2, 0, 0.9, 1, 7]
    values = variates.normals_above(variates.state_from(rng), np.tile(bounds, 100_000))
    for bound, column in zip(bounds, values.reshape(-1, len(bounds)).T, strict=True):
        assert stats.kstest(column, stats.truncnorm(bound, np.inf).cdf).pvalue > 0.001
