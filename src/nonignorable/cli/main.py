"""This module parses the `nonignorable` command, and turns errors into messages."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from typing import Any, NoReturn

from nonignorable.cli import diff, dropout, effect, mean, pipeline, show
from nonignorable.cli.spelling import as_flag
from nonignorable.errors import ConvergenceWarning, InputError, UnstableResultWarning
from nonignorable.messages import Spelling, in_python, spelled


class _Stored(argparse.Action):
    """Add up an option that takes several values, and refuse any other that is given twice."""

    def __call__(self, parser: Any, namespace: Any, values: Any, flag: str | None = None) -> None:
        given = vars(namespace).setdefault("_given", set())
        if self in given:
            if self.nargs != "+":
                parser.error(f"{flag} is given twice")
            values = [*getattr(namespace, self.dest), *values]
        given.add(self)
        setattr(namespace, self.dest, values)


class Parser(argparse.ArgumentParser):
    """Parse arguments, and report a mistake as any other bad input is reported."""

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
        own = commands.add_parser(name, help=about, description=about)
        own.set_defaults(spelling=partial(as_flag, own))
        module.add_options(own)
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
