"""The report on a reproduction, which says whether the published tables hold up."""

import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from nonignorable.comparison.check import FAR_OFF, check, is_small, outcome_of, replications_of
from nonignorable.comparison.compare import CHANCE, COMPARED, Comparison, compared_rows
from nonignorable.comparison.summary import counts_of, sentence_on_chance
from nonignorable.presentation.typeset import Table, number
from nonignorable.report.numbers import MARKS, ComparedTable, Record, compared_tables
from nonignorable.report.parts import ReportedRun, render_page


class Erratum(NamedTuple):
    """One finding of a mistake in a supplement, with its evidence."""

    study: str
    title: str
    text: str
    table: Table


class Contents(NamedTuple):
    """What the report on a reproduction shows beyond that on any run."""

    comparisons: Sequence[Comparison]
    #: The tables' titles, by study and table.
    titles: Mapping[str, Mapping[str, str]]
    #: Each study's measures, from which the tables' captions are made.
    measures: Mapping[str, pd.DataFrame]
    errata: Sequence[Erratum]
    #: The audit's table, if the audit was run.
    audit: Sequence[Table]
    #: The tables without verdicts that come before the others, and after them, by study and name.
    before: Mapping[str, Mapping[str, Sequence[Table]]]
    after: Mapping[str, Mapping[str, Sequence[Table]]]
    #: Each study's `paper` and its `terms`, from glossary.yaml.
    glossary: Mapping[str, Mapping[str, Any]]
    choices: Sequence[dict[str, Any]]
    results_dir: Path
    defaults: dict[str, Any]


def erratum(wording: Mapping[str, Any], evidence: pd.DataFrame) -> Erratum:
    """Join an erratum's wording, from errata.yaml, to the evidence that this run computed."""
    headings = wording["columns"]
    decimals = wording.get("decimals", 0)
    rows = [
        [value if isinstance(value, str) else number(value, decimals) for value in values]
        for values in evidence[list(headings)].astype(object).to_numpy()
    ]
    table = Table(wording["caption"], list(headings.values()), rows, wording.get("labels", 1))
    return Erratum(wording["study"], wording["title"], wording["text"], table)


def render(run: ReportedRun, contents: Contents) -> str:
    """Write the report as one self-contained HTML page."""
    comparisons = contents.comparisons
    command = partial(_rerun_command, _program(), contents)
    calibrated = [choice for choice in contents.choices if "calibrated_on" in choice]
    studies: list[dict[str, Any]] = [
        {
            "name": (name := comparison.study.name),
            "title": comparison.study.title,
            **contents.glossary[name],
            "before": contents.before.get(name, {}),
            "after": contents.after.get(name, {}),
            "findings": findings_of(comparison),
            "reconstructed": _reconstructed(comparison, contents),
            "units": comparison.study.units,
            "answer": answer_of(comparison, sum(each.study == name for each in contents.errata)),
            "counts": counts_of(comparison.numbers),
            "sd_counts": counts_of(comparison.sds),
            "tables": compared_tables(
                comparison,
                contents.measures[name],
                contents.titles[name],
                command,
                [c for c in calibrated if c["study"] == name and not run.config[name]["published"]],
            ),
        }
        for comparison in comparisons
    ]
    return render_page(
        "report.html",
        run,
        marks=MARKS,
        calibrated={c["name"]: c | {"number": k} for k, c in enumerate(calibrated, 1)},
        studies=studies,
        caveats=caveats(comparisons, run.config, contents.defaults),
        check=check(comparisons),
        far_off=FAR_OFF,
        is_partial=any(study["counts"]["not-run"] for study in studies),
        exceptions=_exceptions([table for study in studies for table in study["tables"]]),
        errata=contents.errata,
        audit=contents.audit,
        choices=contents.choices,
    )


def _reconstructed(comparison: Comparison, contents: Contents) -> str:
    """Warn of the reconstructed choices that a study's agreement rests on."""
    if compared_rows(comparison.numbers).empty:
        return ""
    return " ".join(
        choice["departure"]["text"]
        for choice in contents.choices
        if (choice["study"], choice["standing"]) == (comparison.study.name, "Reconstructed")
    )


def _exceptions(tables: Sequence[ComparedTable]) -> dict[str, list[tuple[ComparedTable, str]]]:
    """Name the numbers that the check leaves out, by the reason."""
    found: dict[str, list[tuple[ComparedTable, str]]] = {}
    for table in tables:
        for row in table.rows:
            for entry in (entry for entry in row.numbers if entry.listed):
                found.setdefault(entry.listed, []).append((table, f"{row.where}: {entry.measure}"))
    return found


def _program() -> list[str]:
    """Give the shortest command that starts this installation from the working folder."""
    folder = Path(sys.executable).parent.resolve()
    # After `make`, the environment has not been activated.
    for name in (".venv/bin/nonignorable", "nonignorable"):
        if (found := shutil.which(name)) and Path(found).resolve().parent == folder:
            return [name]
    return [sys.executable, "-m", "nonignorable"]


def _rerun_command(program: list[str], contents: Contents, record: Record) -> str:
    words = [*program, "show", record["table"]]
    for key, option in {"n": "--n", "lambda_a": "--lambda", "model": "--model"}.items():
        if record.get(key):
            words += [option, record[key]]
    return shlex.join([*words, "--rerun", "--results", str(contents.results_dir)])


def answer_of(comparison: Comparison, errata: int) -> str:
    """Say in one sentence whether a paper's tables hold up."""
    counts = counts_of(comparison.numbers)
    standing = outcome_of(comparison).standing
    if standing == "nothing-published":
        return "This run compared none of this paper's numbers."
    compared = sum(counts[verdict] for verdict in COMPARED)
    if standing == "fails":
        answer = "Not in this run"
    elif standing == "too-small":
        answer = f"{replications_of(comparison):,} replications are too few to say"
    elif is_small(comparison):
        # Unlike one that is "too-small", this run passed the check despite its few replications.
        answer = f"Yes, as far as {replications_of(comparison):,} replications can tell"
    elif counts["explained"]:
        answer = "Mostly"
    elif errata:
        answer = f"Yes, allowing for {errata} {'erratum' if errata == 1 else 'errata'}"
    else:
        answer = "Yes"
    if counts["not-run"] and answer.startswith(("Yes", "Mostly")):
        answer += ", in the part that was run"
    text = f"{answer}: {counts['agrees']:,} of {compared:,} numbers agree within Monte Carlo error"
    if counts["explained"]:
        text += f", and {counts['explained']:,} more only once a flaw in their making is emulated"
    return f"{text}."


def findings_of(comparison: Comparison) -> str:
    """Write a study's findings: where it misses, and how well chance accounts for that."""
    study, numbers, sds = comparison
    compared = compared_rows(numbers)
    found = [] if compared.empty else [*study.findings(compared), sentence_on_chance(numbers)]
    if len(differing := sds[sds["verdict"] == "differs"]):
        found.append(_on_sds(differing, len(compared_rows(sds))))
    return " ".join(found)


def _on_sds(differing: pd.DataFrame, compared: int) -> str:
    text = f"Of {compared} published SDs, {len(differing)} differ."
    if by_chance := (differing["note"] == CHANCE).sum():
        text += (
            f" {by_chance} of those are probably chance, which comes in clusters since a table's "
            "rows share data sets."
        )
    lasting = differing[~differing["note"].isin([CHANCE, ""])]
    names = [
        f"{row.summary} {row.measure.replace('c_inf', 'C∞')} of {row.model} in {row.table}"
        for row in lasting.itertuples()
    ]
    if names:
        text += f" These differ with more replications too, for no known cause: {'; '.join(names)}."
    return text


def caveats(
    comparisons: Sequence[Comparison], config: dict[str, Any], defaults: dict[str, Any]
) -> list[str]:
    """List the ways in which the run is not the papers' whole studies."""
    found = []
    verdicts = pd.concat(
        rows["verdict"] for each in comparisons for rows in (each.numbers, each.sds)
    )
    if not_run := (verdicts == "not-run").sum():
        found.append(f"This run is partial: {not_run:,} published numbers were not run.")
    studies = [each.study for each in comparisons if (each.numbers["verdict"] != "not-run").any()]
    papers = [study.paper_replications for study in studies]
    replications = config["replications"]
    if replications and replications < max(papers, default=0):
        found.append(
            f"This run is partial in scale: {replications:,} replications where the papers have "
            f"{' and '.join(map(str, papers))}, so agreement is a weaker test."
        )
    for study in studies:
        if own := config[study.name]["published"]:
            found.append(f"The numbers of {own} take the place of the paper's.")
    if config["generators"] == "printed":
        found.append(
            "It deletes outcomes by the supplement's formulas, and not as its tables imply."
        )
    changed = [
        f"{study.name}.{key} = {config[study.name][key]}"
        for study in studies
        for key in study.effort_settings
        if config[study.name][key] != defaults[study.name][key]
    ]
    if changed:
        found.append(f"These settings differ from the reproduction's: {', '.join(changed)}.")
    return found
