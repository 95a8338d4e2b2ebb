"""The errors and warnings that users read, and the options that they advise."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

#: These are arguments of `read_table`. All other options are those of the analyses.
_READING = ("sheet", "decimal", "encoding", "value_labels", "as_numbers", "skip_rows")


class Option(NamedTuple):
    """A keyword argument and the value to give it, or `...` if the user must choose it."""

    name: str
    value: Any = ...


Spelling = Callable[[Option], str]


def in_python(option: Option) -> str:
    """Spell an option as a keyword argument."""
    argument = f"`{option.name}`" if option.value is ... else f"{option.name}={option.value!r}"
    return f"{argument} (to read_table)" if option.name in _READING else argument


class Message(str):
    """Sentences and options, as text. As a string, it spells options as Python's keywords."""

    parts: tuple[str | Option, ...]

    def __new__(cls, *parts: str | Option) -> Self:
        flat = tuple(piece for part in parts for piece in _pieces(part))
        message = super().__new__(cls, _joined(flat, in_python))
        message.parts = flat
        return message

    @property
    def options(self) -> tuple[Option, ...]:
        return tuple(part for part in self.parts if isinstance(part, Option))


def spelled(message: str, spelling: Spelling) -> str:
    """Give a message's text, with any options as another interface spells them."""
    return _joined(_pieces(message), spelling)


def _pieces(part: str | Option) -> tuple[str | Option, ...]:
    return part.parts if isinstance(part, Message) else (part,)


def _joined(parts: tuple[str | Option, ...], spelling: Spelling) -> str:
    return "".join(spelling(part) if isinstance(part, Option) else part for part in parts)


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
    """A warning of how a file was read, as when it is not UTF-8."""


class UnstableResultWarning(UserWarning):
    """A warning that the data cannot support a result's assumption, or its model does not fit."""


class ConvergenceWarning(UserWarning):
    """A warning that a Markov chain did not converge within its cap on draws."""
