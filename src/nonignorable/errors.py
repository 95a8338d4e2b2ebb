"""The error that users are meant to read."""


class InputError(ValueError):
    """Data, options or configuration that cannot be used. The message names the cause."""
