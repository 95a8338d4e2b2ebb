"""This module builds messages that advise an option, which each interface spells in its own way."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

#: These are arguments of `read_table`. All other options are those of the analyses.
_READING = ("sheet", "decimal", "encoding", "value_labels", "as_numbers", "skip_rows")


class Option(NamedTuple):
    """Hold a keyword argument and the value to give it, or `...` if the user must choose it."""

    name: str
    value: Any = ...


Spelling = Callable[[Option], str]


def in_python(option: Option) -> str:
    """Spell an option as a keyword argument."""
    argument = f"`{option.name}`" if option.value is ... else f"{option.name}={option.value!r}"
    return f"{argument} (to read_table)" if option.name in _READING else argument


class Message(str):
    """Join sentences and options into text. As a string, it spells options as Python's keywords."""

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
