"""The errors and warnings that users are meant to read."""


class InputError(ValueError):
    """Data, options or configuration that cannot be used. The message names the cause."""


class UnstableResultWarning(UserWarning):
    """A result that the data cannot support under its assumption, or whose model does not fit."""


class ConvergenceWarning(UserWarning):
    """A Markov chain that did not converge within its cap on draws."""
