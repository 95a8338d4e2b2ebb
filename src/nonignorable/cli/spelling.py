"""This module spells the library's keyword arguments as a command's flags."""

import argparse
import re
import shlex

from nonignorable.messages import Option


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
