"""This module says which errors count as a fit's own failure, and how a shard records them."""

import numpy as np


class TooFewSubjects(ValueError):
    """Report a simulated data set that is too small for a model."""


#: Any other error says nothing of the method, and stops the job.
STATISTICAL_ERRORS = (np.linalg.LinAlgError, TooFewSubjects)


def failure(error: BaseException) -> str:
    """Write the `status` of a replicate whose fit raised `error`."""
    return f"failed: {type(error).__name__}: {error}"[:300]
