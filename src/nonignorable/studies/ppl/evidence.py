"""This module selects the rows of the comparison that are evidence for this study's errata."""

import pandas as pd

from nonignorable.studies.ppl.layout import DIC_HEADINGS, LOSS_HEADINGS

_ROWS = {
    "rounded-deviances": "artefact.str.contains('rounded') and measure == 'p_d'",
    "stuck-chains": "artefact.str.contains('mode') and (measure == 'deviance' or summary == 'T2')",
}


def evidence(erratum: str, numbers: pd.DataFrame) -> pd.DataFrame:
    rows = numbers.dropna(subset="as_printed").query(_ROWS[erratum])
    names = (rows["summary"] + " " + rows["measure"].map(DIC_HEADINGS | LOSS_HEADINGS)).str.strip()
    values = ["published", "reproduced", "z", "as_printed", "as_printed_z"]
    return rows.assign(number=names)[["truth", "n", "model", "number", *values]]
