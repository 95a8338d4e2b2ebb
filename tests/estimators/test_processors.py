"""A seed means the same on every processor."""

import numpy as np
import pandas as pd
import pytest

from nonignorable.estimators.linear import combined, principal_axes
from tests import seeded
from tests.support import ROOT, run_module


def test_results_do_not_depend_on_numpys_instruction_sets(tmp_path):
    optional = np.show_config(mode="dicts")["SIMD Extensions"].get("found")
    if not optional:
        pytest.skip("NumPy uses no optional instructions here")
    run_module(
        ROOT, "tests.seeded", tmp_path / "plain", NPY_DISABLE_CPU_FEATURES=" ".join(optional)
    )
    plain = pd.read_pickle(tmp_path / "plain")
    for name, frame in seeded.results().items():
        # R-hat ranks distances from the median, and the two nearest draws are equally far.
        both = (side.drop(columns="r_hat", errors="ignore") for side in (frame, plain[name]))
        pd.testing.assert_frame_equal(*both, rtol=1e-5, obj=name)


@pytest.mark.parametrize("order", ["C", "F"])
def test_equal_rows_have_equal_combinations_wherever_they_stand(rng, order):
    for rows, columns in [(203, 6), (999, 13), (7, 40)]:
        same = np.array(np.tile(rng.normal(size=columns), (rows, 1)), order=order)
        for coefficients in (rng.normal(size=columns), rng.normal(size=(21, columns))):
            values = combined(same, coefficients)
            assert not np.ptp(values, axis=-1).any()
            np.testing.assert_allclose(values, coefficients @ same.T)


def test_rounding_does_not_choose_the_basis_of_a_null_space(rng):
    root = rng.normal(size=(5, 8))
    matrices = np.array([root.T @ root] * 6)
    matrices *= 1 + 1e-15 * rng.normal(size=matrices.shape)
    values, vectors = principal_axes(matrices)
    np.testing.assert_allclose(vectors, vectors[[0] * 6], atol=1e-9)
    np.testing.assert_allclose(vectors[0].T @ vectors[0], np.eye(8), atol=1e-12)
    np.testing.assert_allclose(vectors[0] * values[0] @ vectors[0].T, root.T @ root, atol=1e-12)
