import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from nonignorable.estimators import variates
from nonignorable.estimators.dropout.sampling import draw_from_grid


def sfc64(words, count):
    generator = np.random.SFC64()
    generator.state = generator.state | {"state": {"state": np.array(words, np.uint64)}}
    return generator.random_raw(count)


def test_the_bits_are_those_of_numpys_sfc64_alone_and_in_every_lane(rng):
    state = variates.state_from(rng)
    expected = sfc64(state, 10 + 96)
    assert np.array_equal(variates.random_words(state, 10), expected[:10])
    lanes = variates.random_words(state, 32 * 50).reshape(50, 32).T
    for lane, seeds in zip(lanes, expected[10:].reshape(3, 32).T, strict=True):
        assert np.array_equal(lane, sfc64([*seeds.tolist(), 0], 50))


@given(st.floats(1e-300, 1e300), st.floats(-700, 700), st.floats(0, 1))
def test_elementary_functions(x, power, turn):
    assert variates.log(x) == pytest.approx(np.log(x), rel=1e-14, abs=1e-15)
    assert variates.exp(power) == pytest.approx(np.exp(power), rel=1e-12, abs=0)
    angle = 2 * np.pi * (turn - 0.5)
    assert variates.point_on_circle(turn) == pytest.approx(
        (np.cos(angle), np.sin(angle)), abs=1e-13
    )


def test_normals_fill_every_part_of_the_curve_and_its_tails(rng):
    values = variates.normals(variates.state_from(rng), 8_000_000)
    edges = np.concatenate([[-np.inf], np.linspace(-4.4, 4.4, 441), [np.inf]])
    expected = len(values) * np.diff(stats.norm.cdf(edges))
    assert stats.chisquare(np.histogram(values, edges)[0], expected).pvalue > 0.001
    assert abs(np.corrcoef(values[1:], values[:-1])[0, 1]) < 4 / np.sqrt(len(values))
    # The two halves are the two coordinates of the same points.
    assert abs(np.corrcoef(values.reshape(2, -1) ** 2)[0, 1]) < 4 / np.sqrt(len(values) / 2)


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


def test_draws_from_a_grid_follow_a_density_with_two_narrow_modes(rng):
    parts = stats.norm(-3, 0.001), stats.norm(5, 0.02)

    def log_density(x):
        return np.logaddexp(parts[0].logpdf(x) + np.log(3), parts[1].logpdf(x))

    drawn = draw_from_grid(log_density, -3.1, 5.2, 20_000, variates.state_from(rng))
    assert stats.kstest(drawn, lambda x: (3 * parts[0].cdf(x) + parts[1].cdf(x)) / 4).pvalue > 0.001
    with pytest.raises(ValueError, match="not finite"):
        draw_from_grid(lambda x: x * np.nan, 0, 1, 10, variates.state_from(rng))


def test_dirichlet_shares_have_beta_margins(rng):
    weights = [0.25, 3.25, 40.25]
    for weight, shares in zip(weights, variates.dirichlet(rng, weights, 20_000), strict=True):
        assert stats.kstest(shares, stats.beta(weight, sum(weights) - weight).cdf).pvalue > 0.001
