"""Reading Stata, SPSS and SAS files, with their value labels and short floats."""

import codecs
import contextlib
import io
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from nonignorable.files.cells import LabelledCode, Reasons, as_decimals, from_single_precision
from nonignorable.names import find_column

_SAS = {
    ".sas7bdat": pyreadstat.read_sas7bdat,
    **dict.fromkeys([".xpt", ".ssp", ".xport"], pyreadstat.read_xport),
}
READERS: dict[str, Any] = {
    ".dta": pyreadstat.read_dta,
    **dict.fromkeys([".sav", ".zsav"], pyreadstat.read_sav),
    **_SAS,
}
#: The labels of people who were never asked, and so are no nonrespondents.
NOT_ASKED = re.compile(
    r"inapplic|not (applic|asked|eligible|in (the )?universe|administered)|skip"
    r"|(does|did)(n.?t| not) apply|out of (scope|universe)|ineligible|\b(n/?a|nap|iap|niu)\b",
    re.IGNORECASE,
)
NO_ANSWER = re.compile(
    r"refus|\bdon.?t know|\bdo not know|\bdk\b|missing|inapplic|unknown|skip|declin|prefer not"
    r"|not (applic|asked|sure|stated|ascertain|answer|report|avail|known|in universe)"
    r"|no (answer|response|reply|opinion)|\bcan.?t (choose|say)|\bn/?a\b",
    re.IGNORECASE,
)


def read_statistical(
    content: bytes, ending: str, encoding: str | None, value_labels: bool, as_numbers: Sequence[str]
) -> pd.DataFrame:
    """Read such a file's bytes.

    The columns in `as_numbers` keep the numbers behind their labels.
    """
    options = {} if ending in _SAS else {"user_missing": True}
    frame, about = READERS[ending](io.BytesIO(content), encoding=_for_iconv(encoding), **options)
    frame.index = pd.RangeIndex(1, len(frame) + 1, name="row")
    reasons = _take_out_missing_codes(frame, about)
    for name, kind in about.readstat_variable_types.items():
        width = about.variable_storage_width[name]
        if kind == "float" and frame[name].dtype == float:
            frame[name] = from_single_precision(frame[name].to_numpy())
        elif ending in _SAS and width < 8 and frame[name].dtype == float:
            # SAS stores a number in under 8 bytes by dropping the last. The sign and exponent take
            # 12 bits, and the rest give this relative precision.
            frame[name] = as_decimals(frame[name].to_numpy(), 2.0 ** (12 - 8 * width))
    scales = {find_column(frame, name).name for name in as_numbers}
    for name, labels in about.variable_value_labels.items() if value_labels else ():
        frame[name] = _with_labels(frame[name], labels, name in scales)
    if reasons:
        frame.attrs["reasons"] = reasons
    return frame


def _for_iconv(encoding: str | None) -> str | None:
    """Spell an encoding as ReadStat's iconv does, which lacks Python's aliases."""
    with contextlib.suppress(LookupError):
        name = encoding and codecs.lookup(encoding).name.replace("_", "-").removesuffix("-sig")
        return "macintosh" if name == "mac-roman" else name
    return encoding


def _take_out_missing_codes(frame: pd.DataFrame, about: Any) -> Reasons | None:
    """Empty the cells that have SPSS's user-missing codes, or Stata's .a to .z."""
    codes, labels = {}, {}
    for name in [*about.missing_ranges, *about.missing_user_values]:
        column, tags = frame[name], about.missing_user_values.get(name, [])
        is_code = column.isin(tags)
        for span in about.missing_ranges.get(name, []):
            is_code |= column.notna() & column.between(span["lo"], span["hi"])
        spellings = {
            code: f".{code}" if code in tags else str(code).removesuffix(".0")
            for code in column[is_code].unique()
        }
        known = about.variable_value_labels.get(name, {})
        labels[name] = {text: known.get(code, text) for code, text in spellings.items()}
        codes[name] = column[is_code].map(spellings).astype(object)
        frame[name] = column.mask(is_code).infer_objects()
    return Reasons(codes, labels) if codes else None


def _with_labels(column: pd.Series, labels: Mapping[Any, str], is_scale: bool) -> pd.Series:
    """Give categories if every value has a label, unless the user declared the column a scale.

    Otherwise the values stay numbers. One keeps its label if that says it is no answer, or if it
    lies beyond the unlabelled ones by more than their largest gap. An analysis then asks whether
    it is missing.
    """
    values = sorted(column.dropna().unique())
    plain = [value for value in values if value not in labels]
    if not plain and not is_scale:
        return _categories(column, {value: labels[value] for value in values})
    if not pd.api.types.is_numeric_dtype(column.infer_objects()):
        return column.replace(labels)
    step = np.diff(plain).max(initial=1)
    low, high = (plain[0] - step, plain[-1] + step) if plain else (-np.inf, np.inf)
    codes = {
        value: LabelledCode(value, labels[value])
        for value in set(values) - set(plain)
        if NO_ANSWER.search(labels[value]) or not low <= value <= high
    }
    if not codes:
        return column
    return pd.Series([codes.get(value, value) for value in column], column.index, dtype=object)


def _categories(column: pd.Series, labels: Mapping[Any, str]) -> pd.Series:
    """Keep apart the values that share a label, as two clinics of one name would."""
    uses = Counter(labels.values())
    names = {
        value: label if uses[label] == 1 else f"{label} ({str(value).removesuffix('.0')})"
        for value, label in labels.items()
    }
    order = list(names.values())
    # Stata's `encode` numbers labels alphabetically, which says nothing of their order.
    return column.map(names).astype(pd.CategoricalDtype(order, ordered=order != sorted(order)))
