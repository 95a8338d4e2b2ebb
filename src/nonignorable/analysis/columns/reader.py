"""Reading a user's columns, with errors that name the cell or the missing code at fault."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from nonignorable.analysis.columns import cells
from nonignorable.analysis.columns.cells import (
    Declaration,
    Declared,
    cells_among,
    labelled_codes,
    numbers_among,
    one_spelling_each,
    reasons_among,
    refuse_damage,
)
from nonignorable.errors import InputError, Message, Option
from nonignorable.estimators.arrays import Floats, Integers, Mask
from nonignorable.files.cells import UntypedText, as_pandas
from nonignorable.names import find_column, fold, listed

#: This matches the usual codes, such as 9, 98, 9997, 888, 999.9, −1 and −99.
_CODE = re.compile(r"-?(9+[5-9]?|99+\d|8+|7+|66+)(\.9*[7-9])?|-[1-6]|-10+")
_MOST_CODES = 8
_DIFFERENCE = re.compile(r"change|chg|cfb|diff|delta|gain", re.IGNORECASE)
_MOST_ADVISED = 6


def suspected_codes(values: Floats, name: str = "") -> list[float]:
    """Find the values at either end that are spelt like codes, and do not continue the rest."""
    values = values[~np.isnan(values)]
    # Sorting is slow, and most columns end in values that no code has.
    ends = (values.min(initial=np.inf), values.max(initial=-np.inf))
    if not (any(map(is_spelt_like_a_code, ends)) or (ends[0] < 0 and ends[0] % 1 == 0)):
        return []
    distinct, counts = np.unique(values, return_counts=True)
    low = _run_of_codes(distinct)
    high = _run_of_codes(distinct[::-1])
    if len(distinct) - low - high < 3:
        return []
    others = distinct[low : len(distinct) - high]
    far = max(np.ptp(others) / 2, 2 * np.diff(others).max())
    is_full_scale = len(others) <= 11 and (np.diff(others) == 1).all()
    suspect = np.zeros(len(distinct), dtype=bool)
    for k in range(low):
        suspect[: k + 1] |= distinct[k + 1] - distinct[k] > far
    for k in range(len(distinct) - high, len(distinct)):
        gap = distinct[k] - distinct[k - 1]
        if _continues_a_count(distinct, counts, k):
            continue
        # A scale on which every point is used ends where one is not, as 1 to 5 does before 7.
        suspect[k:] |= gap > far or (is_full_scale and gap > 1 and counts[k:].sum() >= 5)
    # One 9 or 88 may well be an outlier, and one 999 hardly.
    if counts[suspect].sum() < 2:
        suspect &= np.abs(distinct) >= 99
    negative = distinct[distinct < 0]
    if 0 < len(negative) <= min(_MOST_CODES, len(distinct) - 3) and not (negative % 1).any():
        suspect[: len(negative)] |= not _runs_through_zero(
            distinct[~suspect], counts[~suspect], name
        )
    return distinct[suspect].tolist()


def _continues_a_count(distinct: Floats, counts: Integers, k: int) -> bool:
    """Say whether the value at `k` is in the thin tail of a count, such as of children.

    The values before it are then rare and growing rarer, and it is no commoner than they. A rating
    seldom ends so, unless the sample is large enough to make a gap in its tail unlikely.
    """
    if (
        k < 4
        or distinct[0] not in (0, 1)
        or distinct[k] - distinct[k - 1] > 3
        or (distinct % 1).any()
    ):
        return False
    before, last, count = counts[k - 2 : k + 1]
    is_thin = last <= counts.max() / 5 and max(last, count) <= before + 2
    return bool(is_thin and (last**2 <= 6 * before or (distinct[0] == 0 and k >= 6)))


def _runs_through_zero(distinct: Floats, counts: Integers, name: str) -> bool:
    """Say whether a few negative whole numbers are the lower end of a scale, as in a change score.

    They then lie on its steps, none is much commoner than the next two up, and unless the scale is
    short they are no commoner than their mirror images above zero.
    """
    below = distinct < 0
    if not below.any() or np.array_equal(distinct, -distinct[::-1]):
        return True
    if (distinct % 1).any() or distinct[-1] > 1e15:
        return False
    step = np.gcd.reduce(distinct[~below].astype(int))
    depth = -distinct[0]
    count_of = dict(zip(distinct, counts, strict=True))
    above = [max(count_of.get(v + k * step, 0) for k in (1, 2)) for v in distinct[below]]
    heaped = (distinct[below] % step).any() or (counts[below] > 3 * np.array(above) + 3).any()
    mirrored = counts[(distinct > 0) & (distinct <= depth)].sum()
    tapers = distinct[-1] <= 3 * depth or (mirrored and counts[below].sum() <= 1.5 * mirrored + 1)
    # One negative value is a code, unless it is all but absent or the column is a difference.
    is_stray = counts[below].sum() <= min(2, counts.sum() / 100)
    return not heaped and bool(
        _DIFFERENCE.search(name) or (tapers and (below.sum() > 1 or is_stray))
    )


def is_spelt_like_a_code(value: float) -> bool:
    return _CODE.fullmatch(f"{value:.7g}") is not None


def _run_of_codes(ordered: Floats) -> int:
    plain = (k for k, value in enumerate(ordered) if not is_spelt_like_a_code(value))
    return next(plain, len(ordered))


@dataclass(frozen=True)
class Columns:
    """A data frame, what the user declared of its values, and notes on how they were read."""

    frame: pd.DataFrame
    #: Values that mean missing. Those without a column are the outcome's.
    missing: Declared
    #: Values that are real, whatever they look like. One given without a column is real in any.
    real: Declared
    #: Whether labels that are spelt almost alike are different; None if the user has not said.
    exact_labels: bool | None
    notes: list[str] = field(default_factory=list)
    #: The rows whose outcome counts as missing, whatever their cells hold.
    withheld: Mask | None = None
    #: The columns whose missing codes have been looked up.
    consulted: set[Hashable] = field(default_factory=set)

    @classmethod
    def of(
        cls,
        data: Any,
        missing_codes: Declaration = (),
        keep_values: Declaration = (),
        exact_labels: bool | None = None,
    ) -> Self:
        """Wrap any kind of data frame, with the user's declarations."""
        frame = as_pandas(data)
        missing = Declared.of("missing_codes", missing_codes, frame)
        columns = cls(frame, missing, Declared.of("keep_values", keep_values, frame), exact_labels)
        for name, code in missing.entries:
            if name is not None:
                columns._note_unused([code], [columns.find(name)], str(name))
        return columns

    def on(self, frame: pd.DataFrame) -> Self:
        """Apply the same declarations to other rows or columns, and add to the same notes."""
        return replace(self, frame=frame)

    def find(self, name: Hashable) -> pd.Series:
        return find_column(self.frame, name)

    def is_real(self, name: Hashable, value: object) -> bool:
        """Say whether the user has vouched for this value of a column."""
        return cells.canonical(value) in map(cells.canonical, self.real.values_for(None, name))

    def outcomes(self, *names: Hashable) -> Floats:
        """Read the outcome's columns, which are checked together for codes. NaN is missing."""
        self.note_unused_codes(names)
        return self._numbers([self.find(name) for name in names], is_outcome=True)

    def note_unused_codes(self, outcomes: Sequence[Hashable]) -> None:
        columns = [self.find(name) for name in outcomes]
        self._note_unused(self.missing.values_for(None), columns, "the outcome")

    def numbers(self, name: Hashable, *, is_outcome: bool = False, otherwise: str = "") -> Floats:
        """Read one column. `otherwise` is further advice, which is added to a refusal."""
        return self._numbers([self.find(name)], is_outcome, otherwise)[:, 0]

    def is_missing(self, name: Hashable, *, is_outcome: bool = False) -> Mask:
        """Find the cells that were declared to be missing."""
        column = self.find(name)
        owners = [column.name, None] if is_outcome else [column.name]
        self.consulted.add(column.name)
        declared = cells_among(column, self.missing.values_for(*owners))
        return declared | self.withheld if is_outcome and self.withheld is not None else declared

    def refuse_idle_codes(self, remedy: Callable[[str, str], Option]) -> None:
        """Refuse a missing code of a column that was never read. It is probably a flag."""
        for name, code in self.missing.entries:
            if name is not None and name not in self.consulted:
                raise InputError(
                    f"The analysis does not use {name}, so its missing code {code} would change "
                    "nothing. Leave it out or, if it flags outcomes that were imputed, give ",
                    remedy(str(name), code),
                    ".",
                )

    def labels(self, name: Hashable, *, is_outcome: bool = False) -> pd.Series:
        """Read a column as text, NaN where missing. Typed categories are taken as they are."""
        column = self.find(name)
        texts = cells.texts_of(column).mask(self.is_missing(name, is_outcome=is_outcome), "")
        if isinstance(column.dtype, pd.CategoricalDtype) or pd.api.types.is_numeric_dtype(column):
            return texts.mask(texts == "").astype("str")
        spellings = texts.value_counts().index.to_series()
        doubtful = spellings[~cells_among(spellings, self.real.values_for(None, column.name))]
        refuse_damage(texts, doubtful)
        absent = doubtful[doubtful.str.lower().isin(cells.MISSING_WORDS)]
        present = spellings[~spellings.isin(absent)].tolist()
        merged = one_spelling_each(column.name, present, self.exact_labels, self.notes)
        return texts.map(merged).astype("str")

    def hint_if_read_as_missing(self, name: Hashable, rows: Mask) -> str:
        """Give advice if some of `rows` count as missing because of a word such as NA."""
        column = self.find(name)
        texts = cells.texts_of(column[rows & ~self.is_missing(name)])
        if not (words := [text for text in texts.unique() if text.strip(".")]):
            return ""
        return Message(
            f" {words[0]} was read as missing; if it is a real level, give ",
            self.keeping(words[:1], [column.name]),
            ".",
        )

    def keeping(self, values: Sequence[str], names: Sequence[Hashable]) -> Option:
        """Give the option that makes these values real in these columns, and in no others."""
        others = (column[:10_000] for name, column in self.frame.items() if name not in names)
        if not any(cells_among(column, values).any() for column in others):
            return self.real.and_also(values)
        return self.real.and_also(f"{name}={value}" for name in names for value in values)

    def missing_or_real(
        self, values: Sequence[str], names: Sequence[Hashable], is_outcome: bool
    ) -> Message:
        """Give the sentence that asks which of the two these values are."""
        return Message(
            " If that stands for a missing value, give ",
            self.missing.and_also(values, None if is_outcome else names[0]),
            "; if it is real, give ",
            self.keeping(values, names),
            ".",
        )

    def _numbers(self, columns: list[pd.Series], is_outcome: bool, otherwise: str = "") -> Floats:
        parsed = [self._parsed(column, is_outcome, otherwise) for column in columns]
        values = np.column_stack(parsed) if len(parsed) > 1 else parsed[0][:, None]
        names = [column.name for column in columns]
        kept = numbers_among(self.real.values_for(None, *names))
        labels = {float(c): c.label for column in columns for c in labelled_codes(column)}
        doubtful = values[~np.isin(values, kept)]
        if codes := [code for code in labels if code in doubtful]:
            sign = f"labelled {listed(repr(labels[code]) for code in codes)}"
            codes += [code for code in suspected_codes(doubtful) if code not in codes]
        else:
            codes = suspected_codes(doubtful, listed(names))
            sign = "unlike its other values"
        if codes:
            typed = list(map(cells.spelling_of, codes))
            raise InputError(
                f"{listed(names)} is {listed(typed)} in {np.isin(values, codes).sum():,} cells, "
                f"which is {sign}.",
                self.missing_or_real(typed, names, is_outcome),
                otherwise,
            )
        return values

    def _parsed(self, column: pd.Series, is_outcome: bool, otherwise: str) -> Floats:
        values, unread = cells.parse_numbers(column)
        declared = self.is_missing(column.name, is_outcome=is_outcome)
        if (unread := unread & ~declared).any():
            advice = self._advice_on_text(column, unread, is_outcome)
            raise InputError(cells.not_a_number(column, unread), advice, otherwise)
        return np.where(declared, np.nan, values) if declared.any() else values

    def _advice_on_text(self, column: pd.Series, unread: Mask, is_outcome: bool) -> str:
        if isinstance(column.dtype, pd.CategoricalDtype):
            return Message(
                f" Its values are labels: {listed(column.cat.categories)}. If they are points on a "
                "scale in a Stata or SPSS file, read their numbers with ",
                Option("as_numbers", [column.name]),
                ".",
            )
        if isinstance(column.dtype, UntypedText) and unread[0]:
            # Leading rows that hold no number at all may be further rows of the header.
            numbers = [cells.parse_numbers(row)[0] for _, row in self.frame[:4].iterrows()]
            if count := int(np.isfinite(numbers).any(axis=1).argmax()):
                return Message(
                    " If that is more of the header, such as labels or units, give ",
                    Option("skip_rows", count),
                    ".",
                )
        words = list(cells.texts_of(column[unread]).unique())
        # To declare a mistyped number missing would throw an answer away.
        if any(re.search(r"\d", word) and not word.startswith("#") for word in words):
            return " Write it as a plain number."
        return Message(
            " Correct it or, if it stands for a missing value, give ",
            self.missing.and_also(words[:_MOST_ADVISED], None if is_outcome else column.name),
            ".",
        )

    def _note_unused(self, codes: Sequence[str], columns: list[pd.Series], where: str) -> None:
        if unused := [
            code
            for code in codes
            if fold(code) not in cells.MISSING_WORDS
            and not any(cells_among(column, [code]).any() for column in columns)
            and not any(reasons_among(self.frame, column.name, [code]).any() for column in columns)
        ]:
            self.notes.append(f"The missing code {listed(unused)} never occurs in {where}.")
