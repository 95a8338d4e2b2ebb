"""The errors and warnings that users are meant to read."""

from nonignorable.messages import Message, Option


class InputError(ValueError):
    """Data, options or configuration that cannot be used. The message names the cause.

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
    """A note on how a file was read, such as its encoding."""


class UnstableResultWarning(UserWarning):
    """A result that the data cannot support under its assumption, or whose model does not fit."""


class ConvergenceWarning(UserWarning):
    """A Markov chain that did not converge within its cap on draws."""
