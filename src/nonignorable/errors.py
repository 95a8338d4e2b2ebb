"""The errors that users are meant to read."""


class InputError(ValueError):
    """Data, options or configuration that cannot be used. The message names the cause."""


class DegenerateDataError(ValueError):
    """A simulated data set to which a method cannot be fitted."""
