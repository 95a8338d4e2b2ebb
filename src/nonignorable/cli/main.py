"""The `nonignorable` command: its parser, and its errors as messages that name flags."""

import argparse
import io
import os
import re
import shlex
import sys
import warnings
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from typing import Any, NoReturn

from nonignorable.cli import diff, dropout, effect, mean, pipeline, show
from nonignorable.errors import (
    ConvergenceWarning,
    InputError,
    Option,
    Spelling,
    UnstableResultWarning,
    in_python,
    spelled,
)


class _Stored(argparse.Action):
    """An option that adds up if it takes several values, and is otherwise refused if repeated."""

    def __call__(self, parser: Any, namespace: Any, values: Any, flag: str | None = None) -> None:
        given = vars(namespace).setdefault("_given", set())
        if self in given:
            if self.nargs != "+":
                parser.error(f"{flag} is given twice")
            values = [*getattr(namespace, self.dest), *values]
        given.add(self)
        setattr(namespace, self.dest, values)


class Parser(argparse.ArgumentParser):
    """A parser that reports a mistake as any other bad input is reported."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.register("action", None, _Stored)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See: {self.prog} --help")


def build_parser() -> Parser:
    """Build the parser of every command. A command's help is its module's docstring."""
    parser = Parser(
        prog="nonignorable", description="Tools for data that are missing not at random."
    )
    parser.add_argument("--version", action="version", version=version("nonignorable"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (mean, dropout, effect, show, diff):
        name = module.__name__.rpartition(".")[2]
        about = module.__doc__
        subparser = commands.add_parser(name, help=about, description=about)
        subparser.set_defaults(spelling=partial(as_flag, subparser))
        module.add_options(subparser)
    for name, command in pipeline.COMMANDS.items():
        commands.add_parser(name, help=command.__doc__)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    spelling: Spelling = in_python
    try:
        # Everything after these commands is Snakemake's, so it is not parsed here.
        if words and words[0] in pipeline.COMMANDS:
            return pipeline.COMMANDS[words[0]](words[1:])
        options = build_parser().parse_args(words)
        spelling = options.spelling
        with warnings.catch_warnings():
            # The results' notes say the same.
            warnings.simplefilter("ignore", UnstableResultWarning)
            warnings.simplefilter("ignore", ConvergenceWarning)
            return options.run(options) or 0
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        message = spelled(error.message, spelling) if isinstance(error, InputError) else error
        print(f"nonignorable: {message}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def as_flag(parser: argparse.ArgumentParser, option: Option) -> str:
    """Find the flag that is stored under the option's name, and add its values."""
    flags = [action for action in parser._actions if action.dest == option.name]
    if not flags:
        return option.name
    if isinstance(option.value, bool):
        spellings = [
            flag for action in flags if action.nargs == 0 for flag in action.option_strings
        ]
        return next(flag for flag in spellings if flag.startswith("--no-") != option.value)
    flag = flags[0].option_strings[0]
    if option.value is ...:
        return flag
    values = list(map(str, option.value if isinstance(option.value, list) else [option.value]))
    # A value that begins with a hyphen and is no number would be taken for a flag.
    if any(re.fullmatch(r"-(?!\d+$|\d*\.\d+$).+", value) for value in values):
        return shlex.join(f"{flag}={value}" for value in values)
    return shlex.join([flag, *values])
