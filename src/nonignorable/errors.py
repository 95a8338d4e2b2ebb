"""This module holds the errors and warnings that users are meant to read."""

from nonignorable.messages import Message, Option


class InputError(ValueError):
    """Report data, options or configuration that cannot be used, and name the cause.

    Attributes
    ----------
    options
        The keyword arguments that the message advises, each with a `name` and a `value`. Where
        there are several, they are alternatives.
    """

    def __init__(self, *parts: str | Option) -> None:
        self.message = Message(*parts)
        self.options = self.message.options
        super().__init__(self.message)


class ReadingWarning(UserWarning):
    """Warn of how a file was read, as when it is not UTF-8."""


class UnstableResultWarning(UserWarning):
    """Warn that the data cannot support a result's assumption, or that its model does not fit."""


class ConvergenceWarning(UserWarning):
    """Warn that a Markov chain did not converge within its cap on draws."""
