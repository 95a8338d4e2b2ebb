"""Formulas such as y ~ a + b, read as their writer meant them, and the columns that they make."""

import ast
import operator
import re
import unicodedata
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from formulaic import Formula, SimpleFormula
from formulaic.errors import FormulaicError
from formulaic.parser import DefaultFormulaParser

from nonignorable.analysis.columns.cells import rows_named
from nonignorable.analysis.columns.covariates import Kind
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats
from nonignorable.files.cells import to_digits_of, without_binary_noise
from nonignorable.names import OTHER_COLUMNS, find_column, fold

#: The modules that a formula can use, and formulaic's ways of coding categories.
_MODULES = {"np", "contr"}
_CONTRASTS = {"Treatment", "Sum", "Helmert", "Poly", "Diff"}
_QUOTED = "`[^`]*`"
_TEXT = """'[^']*'|"[^"]*\""""
#: A double holds nearly 16 digits, and the last two are left to rounding.
_DIGITS = 14
_TOLERANCE = 1e-12
#: What R's users expect beside formulaic's own.
_FUNCTIONS = {"sqrt": np.sqrt, "abs": np.abs, "log1p": np.log1p}


def rewritten(formula: str, pattern: str, new: Callable[[re.Match[str]], str]) -> str:
    """Replace a pattern, in any letter case, wherever it begins outside backticks and quotes."""
    return re.sub(
        f"(?P<quoted>{_QUOTED}|{_TEXT})|{pattern}",
        lambda found: found["quoted"] or new(found),
        formula,
        flags=re.IGNORECASE,
    )


def normalised(formula: str, frame: pd.DataFrame) -> str:
    """Rewrite a formula in formulaic's syntax.

    R's factor() becomes C(), and backticks go round the names in Q() and those with spaces or dots.
    """
    formula = unicodedata.normalize("NFC", formula)
    formula = rewritten(
        formula, rf"\bQ\(\s*(?P<name>{_TEXT})\s*\)", lambda m: f"`{m['name'][1:-1]}`"
    )
    formula = rewritten(formula, r"\b(as\.)?factor\(", lambda _: "C(")
    names = {unicodedata.normalize("NFC", str(name)) for name in frame.columns}
    awkward = [name for name in names if re.fullmatch(r"\w+([ .]+\w+)+", name)]
    longest_first = "|".join(rf"\b{re.escape(name)}\b" for name in sorted(awkward, key=len)[::-1])
    return rewritten(formula, longest_first, lambda m: f"`{m[0]}`") if awkward else formula


def sides_of(formula: str, frame: pd.DataFrame) -> tuple[str, str]:
    """Rewrite a formula, and split it at its ~."""
    left, _, right = rewritten(normalised(formula, frame), "~", lambda _: "\0").partition("\0")
    if not (left.strip() and right.strip()):
        raise InputError(f"The formula must look like 'y ~ a + b'; got {formula!r}.")
    return left, right.replace("\0", "~")


def outcome_terms(left: str) -> Any:
    """Parse the side before the ~. Operators are arithmetic there, as in R, but a + b is refused
    because it may mean two outcomes.
    """
    try:
        node = ast.parse(re.sub(_QUOTED, "name", left).strip(), mode="eval").body
    except SyntaxError:
        return parse(f"0 + {left}")
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        raise InputError(
            "The formula must have exactly one outcome before the ~. For a sum, write "
            f"I({left.strip()})."
        )
    return parse(
        f"0 + I({left})"
        if isinstance(node, ast.BinOp | ast.UnaryOp | ast.Compare)
        else f"0 + {left}"
    )


def covariate_terms(right: str, frame: pd.DataFrame, reserved: set[Hashable]) -> Any:
    """Parse the side after the ~, and add an intercept even if the formula subtracts it.

    A dot stands for every column that has a header, varies, and is not `reserved`; and for any
    other that the formula mentions, so that it can be subtracted.
    """
    # With each minus made a plus, the terms also hold the columns that the formula subtracts.
    all_added = rewritten(right, "-", lambda _: "+")
    without_dots = rewritten(all_added, OTHER_COLUMNS.pattern, lambda _: "1")
    mentioned = variables_of(parse(without_dots))
    # The dot must spell a column as the formula does, or subtracting it would have no effect.
    spellings = {find_column(frame, name).name: name for name in mentioned}
    if without_dots != all_added:
        others = []
        for column, values in frame.items():
            has_header = fold(column) != ""
            is_covariate = column not in reserved and values.ne(values.iloc[0]).any()
            if has_header and (column in spellings or is_covariate):
                others.append(f"`{spellings.get(column, column)}`")
        right = rewritten(right, OTHER_COLUMNS.pattern, lambda _: f"({' + '.join(others) or 1})")
    terms = parse(f"{right} + 1")
    _refuse_idle_operators(DefaultFormulaParser(include_intercept=False).get_ast(right))
    return terms


def declared_kind(name: str, terms: Any) -> Kind:
    """Say what the formula makes of a variable: C(x) is categories, and log(x) or I(x) numbers."""
    calls = [f.expr for term in terms for f in term.factors if f.eval_method.value == "python"]
    variable = rf"`?(?<![\w.]){re.escape(name)}(?!\w)`?"
    if any(re.search(rf"\bC\(\s*{variable}\s*[,)]", call) for call in calls):
        return "categories"
    # A call with quoted text, such as I(x == 'a'), does not treat its variable as a number.
    computed = any(re.search(variable, call) and not re.search("['\"]", call) for call in calls)
    return "numbers" if computed else None


def parse(side: str) -> Any:
    """Parse one side of a formula, with an error that a user can act on."""
    try:
        terms: Any = Formula(side)
        if not isinstance(terms, SimpleFormula):
            raise SyntaxError("It has more than one part.")
        variables_of(terms)  # This raises an error if a term is not valid Python.
    except (FormulaicError, SyntaxError) as error:
        raise InputError(
            f"The formula cannot be read: {str(error).splitlines()[0]} Put arithmetic inside I(), "
            "and a column name with unusual characters between backticks."
        ) from error
    return terms


def variables_of(terms: Any) -> list[str]:
    """Name the columns that the terms use.

    Formulaic's own list leaves out those inside poly() and the like.
    """
    names = set()
    for factor in (factor for term in terms for factor in term.factors):
        if factor.eval_method.value == "lookup":
            names.add(factor.expr)
        elif factor.eval_method.value == "python":
            names.update(re.findall("`([^`]*)`", factor.expr))
            # Python cannot parse backticks, so a number stands in for those names.
            nodes = list(ast.walk(ast.parse(re.sub(_QUOTED, "(0)", factor.expr))))
            if any(isinstance(node, ast.BitXor) for node in nodes):
                raise InputError(f"Write a power as **, not as ^, in {factor.expr}.")
            others = {part for node in nodes for part in _not_columns(node)}
            names.update(n.id for n in nodes if isinstance(n, ast.Name) and n not in others)
    return sorted(names)


def _not_columns(node: ast.AST) -> list[ast.expr]:
    """List the parts of a node that name a module, a function or a contrast, as in C(x, Sum)."""
    match node:
        case ast.Attribute(value=ast.Name(id=name) as module) if name in _MODULES:
            return [module]
        case ast.Call(func=ast.Name(id="C") as function, args=arguments, keywords=keywords):
            options = [*arguments[1:], *(keyword.value for keyword in keywords)]
            return [function, *(each for each in options if getattr(each, "id", "") in _CONTRASTS)]
        case ast.Call(func=function):
            return [function]
    return []


def _refuse_idle_operators(tree: Any) -> None:
    """Refuse an operator that changes nothing, since its writer meant arithmetic.

    Among terms, age^2 is just age, and a − b is just a.
    """
    for node in _operations(tree):
        symbol = node.operator.symbol
        left, right = (arg.to_terms() for arg in node.args)
        first, second = (" + ".join(map(str, terms)) for terms in (left, right))
        if (symbol, second) in (("-", "1"), ("-", "0")) or set(node.to_terms()) != set(left):
            continue
        meant = first.rpartition(" + ")[2] + {"^": "**", ":": "*"}.get(symbol, symbol) + second
        raise InputError(
            f"In a formula, '{symbol} {second}' works on terms, and here it changes nothing. For "
            f"arithmetic, write I({meant})."
        )


def _operations(tree: Any) -> Iterator[Any]:
    pending = [tree]
    while pending:
        node = pending.pop()
        arguments = getattr(node, "args", ())
        if len(arguments) == 2 and node.operator.symbol != "+":
            yield node
        pending += arguments


def _number(value: Any) -> Any:
    """Count a comparison as 0 or 1, where NumPy would add two of them as "or"."""
    values = np.asarray(value, dtype=float)
    return without_binary_noise(values) if values.ndim else values


def _adding(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def method(self: "Variable", other: Any) -> "Variable":
        left, right = _number(self), _number(other)
        sizes = np.maximum(np.abs(left), np.abs(right))
        return Variable(to_digits_of(operation(left, right), sizes, _DIGITS), self.index)

    return method


def _comparing(name: str) -> Callable[[Any, Any], Any]:
    def method(self: "Variable", other: Any) -> Any:
        if self.dtype == float and np.asarray(other).dtype.kind in "fi":
            left, right = _number(self), _number(other)
            whole = (left % 1 == 0) & (right % 1 == 0)
            level = np.isclose(left, right, _TOLERANCE, 0) & ~whole
            self = Variable(np.where(level, right, left), self.index)
            other = right
        return getattr(pd.Series, name)(self, other)

    return method


class Variable(pd.Series):
    """A column in which 3.5 − 3.3 ≥ 0.2 is true, and a sum of comparisons is a count."""

    @property
    def _constructor(self) -> type["Variable"]:
        return Variable

    __add__ = __radd__ = _adding(operator.add)
    __sub__ = _adding(operator.sub)
    __rsub__ = _adding(lambda left, right: right - left)
    __lt__, __le__, __gt__ = map(_comparing, ("__lt__", "__le__", "__gt__"))
    __ge__, __eq__, __ne__ = map(_comparing, ("__ge__", "__eq__", "__ne__"))


class Matrix(NamedTuple):
    """A formula's columns, without the intercept."""

    values: Floats
    names: list[str]
    #: How many of the columns each term has.
    sizes: list[int]


def evaluate(
    terms: Any,
    variables: pd.DataFrame,
    frame: pd.DataFrame,
    check_size: Callable[[int, int], None],
) -> Matrix:
    """Evaluate the terms on `variables`, and refuse any value that is not finite.

    Messages name the rows as `frame` does.
    """
    columns = [str(term) for term in terms[1:]]
    if columns and str(terms[0]) == "1" and set(columns) <= set(variables.select_dtypes(float)):
        # Formulaic would take many times as long, and as much memory, to give these back.
        check_size(len(frame), len(columns))
        return Matrix(
            np.column_stack([variables[name] for name in columns]), columns, [1] * len(columns)
        )
    try:
        with np.errstate(all="ignore"):
            # As the formula's context, and not its data, the variables keep their own arithmetic.
            context = _FUNCTIONS | {name: Variable(column) for name, column in variables.items()}
            # The matrix is sparse until its size is known, since interactions can multiply it.
            matrix = terms.get_model_matrix(
                variables[[]], na_action="ignore", output="sparse", context=context
            )
    except (FormulaicError, ValueError, TypeError) as error:
        raise InputError(
            f"The formula cannot be evaluated: {str(error).splitlines()[0]} NumPy's functions are "
            "there as np.sin and the like, and C() makes categories."
        ) from error
    skipped = int(str(terms[0]) == "1")
    spec = matrix.model_spec
    names = list(spec.column_names)[skipped:]
    check_size(len(frame), len(names))
    values = matrix[:, skipped:].toarray().astype(float, copy=False)
    for name, column in zip(names, values.T, strict=True):
        if (undefined := ~np.isfinite(column)).any():
            raise InputError(f"{name} is not finite in {rows_named(frame.iloc[:, 0], undefined)}.")
    return Matrix(values, names, [len(spec.term_indices[term]) for term in terms][skipped:])
