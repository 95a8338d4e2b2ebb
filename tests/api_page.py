"""`python -m tests.api_page` writes docs/api.md from the docstrings of the public API."""

import inspect
import re
from functools import cached_property

import nonignorable
from nonignorable.analysis.effect.grid import TippingGrid
from tests.support import ROOT

PAGE = ROOT / "docs" / "api.md"
SECTIONS = {
    "Analysing your own data": "sensitivity_of_mean compare_dropout_models treatment_effect pool "
    "read_table",
    "Results": "MeanResult DropoutResult EffectResult TippingGrid",
    "Reading a run of the pipeline": "load_replicates paired_differences simulate_sample "
    "refit_replicate",
    "Errors and warnings": "InputError UnstableResultWarning ConvergenceWarning ReadingWarning",
}
_OPENING = """# The Python API

Import these from `nonignorable`, except `TippingGrid`, which `EffectResult.tipping_grid` returns.
This page is made from their docstrings, which `help()` also shows. In the examples, `np` is NumPy
and `pd` is pandas.
"""


def public(name):
    return TippingGrid if name == "TippingGrid" else getattr(nonignorable, name)


def call_of(name, function):
    """Spell a call with its defaults, and without the annotations that the docstring explains."""
    own = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in own if each.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def as_markdown(docstring):
    """Turn each of numpydoc's sections into a list, and its examples into a block of code."""
    opening, *sections = re.split(r"^(\w+)\n-+\n", docstring.replace("``", "`"), flags=re.M)
    parts = [opening.strip()]
    for heading, body in zip(sections[::2], sections[1::2], strict=True):
        entries = re.findall(r"^(\S.*?)(?: : (.*))?\n((?:    .*\n?)+)", body, re.M)
        lines = [
            f"- `{name}`{f' ({kind})' if kind else ''}: {' '.join(text.split())}"
            for name, kind, text in entries
        ]
        lines = ["```pycon", body.strip(), "```"] if heading == "Examples" else lines
        parts += [f"**{heading}**", "\n".join(lines)]
    return "\n\n".join(parts)


def members_of(kind):
    for name, member in vars(kind).items():
        is_property = isinstance(member, property | cached_property)
        if not name.startswith("_") and (is_property or inspect.isfunction(member)):
            title = name if is_property else call_of(name, member)
            yield f"- `{title}`: {' '.join(inspect.getdoc(member).split())}"


def page():
    parts = [_OPENING.strip()]
    for heading, names in SECTIONS.items():
        parts.append(f"## {heading}")
        for name in names.split():
            thing = public(name)
            text = as_markdown(inspect.getdoc(thing))
            if inspect.isclass(thing):
                parts += [f"### {name}", text, "\n".join(members_of(thing))]
            else:
                parts += [f"### {name}", f"`{call_of(name, thing)}`", text]
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
