"""The tables of the DIC and predictive loss study, in the supplement's layout."""

import pandas as pd

from nonignorable.studies.plan import Plan
from nonignorable.studies.ppl import performance
from nonignorable.studies.ppl.example_tables import ILLUSTRATIVE, data_label, describe_records
from nonignorable.studies.typeset import Table, number, without_repeats

DIC_HEADINGS = {"p_d": "pD", "deviance": "Mean deviance", "dic": "DIC"}
LOSS_HEADINGS = {"gof": "GOF", "complexity": "Complexity", "c_inf": "C_∞"}
_P_D_NAMES = {"plug_in": "plug-in", "variance": "variance"}
Built = tuple[Table, pd.DataFrame]


def build_table(plan: Plan, name: str) -> Built:
    """The typeset table, and its values in full."""
    if name in plan.ppl.loss_tables:
        return _loss_table(plan, name)
    builders = {
        "S.1": describe_records,
        "S.2": _example_table,
        "S.2-correlations": _correlation_table,
        "S.3": _dic_table,
        "picks": _picks_table,
    }
    return builders[name](plan)


def decimals_of(summary: str) -> int:
    return 0 if summary == "T4" else 1


def _widen(numbers: pd.DataFrame, labels: list[str], extras: list[str]) -> pd.DataFrame:
    """A row per combination of `labels`, and a column per measure and per extra of it."""
    records = []
    for key, rows in numbers.groupby(labels, sort=False):
        record = dict(zip(labels, key, strict=True))
        for column in ("reproduced", *extras):
            suffix = "" if column == "reproduced" else f"_{column}"
            record |= dict(zip(rows["measure"] + suffix, rows[column], strict=True))
        records.append(
            record | {"used": rows["replications"].min(), "failed": rows["failed"].max()}
        )
    return pd.DataFrame(records)


def _dic_layout(caption: str, values: pd.DataFrame, labels: dict[str, str]) -> Table:
    rows = [
        [
            *(str(row[label]) for label in labels),
            *(number(row[measure], 1) for measure in DIC_HEADINGS),
            *map(str, (_P_D_NAMES[row["p_d_definition"]], row["used"], row["failed"])),
        ]
        for row in values.to_dict("records")
    ]
    header = [*labels.values(), *DIC_HEADINGS.values(), "pD by", "Used", "Failed"]
    return Table(caption, header, without_repeats(rows, len(labels) - 1), len(labels))


def _dic_table(plan: Plan) -> Built:
    numbers = performance.simulation_means(plan).query("table == 'S.3'")
    values = _widen(numbers, ["truth", "n", "model"], ["mcse"])
    values["p_d_definition"] = values["model"].map(performance.PRINTED_P_D)
    shards = [plan.read(job) for job in plan.ppl.simulation_jobs()]
    for column in ("p_d_plug_in", "p_d_variance", "dic_plug_in", "dic_variance"):
        values[column] = [performance.summarise(rows, column)[0] for rows in shards]
    values["least_ess"] = [rows["ess"].min() for rows in shards]
    values["greatest_r_hat"] = [rows["r_hat"].max() for rows in shards]
    caption = (
        "Table S.3. Observed-data DIC, averaged over replications; n is the size of each arm. "
        "As in print, pD is by plug-in for selection models and half the variance of the deviance "
        "for mixtures."
    )
    return _dic_layout(caption, values, {"truth": "Truth", "n": "n", "model": "Model"}), values


def _example_values(plan: Plan, numbers: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    return _widen(numbers, labels, ["mcse"]).assign(p_d_definition="plug_in", data=data_label(plan))


def _example_table(plan: Plan) -> Built:
    values = _example_values(plan, performance.example_means(plan), ["model"])
    caption = "Table S.2. Observed-data DIC in the growth hormone trial."
    if plan.ppl.uses_surrogate:
        caption += f" {ILLUSTRATIVE} Its correlation is {plan.ppl.growth['correlation']}."
    return _dic_layout(caption, values, {"model": "Model"}), values


def _correlation_table(plan: Plan) -> Built:
    numbers = pd.concat(
        performance.example_means(plan, rho).assign(correlation=rho)
        for rho in sorted(plan.ppl.growth_job().settings["correlations"])
    )
    values = _example_values(plan, numbers, ["correlation", "model"])
    caption = f"Table S.2 under each assumed correlation ρ between visits. {ILLUSTRATIVE}"
    return _dic_layout(caption, values, {"correlation": "ρ", "model": "Model"}), values


def _loss_table(plan: Plan, name: str) -> Built:
    truth, n = plan.ppl.loss_tables[name]
    numbers = performance.simulation_means(plan, (truth, n)).query("summary != ''")
    values = _widen(
        numbers.sort_values("summary", kind="stable"), ["summary", "model"], ["sd", "mcse"]
    )
    rows = []
    for row in values.to_dict("records"):
        digits = decimals_of(row["summary"])
        cells = [
            f"{number(row[m], digits)} ({number(row[f'{m}_sd'], digits)})" for m in LOSS_HEADINGS
        ]
        rows.append([row["summary"], row["model"], *cells, str(row["used"]), str(row["failed"])])
    caption = (
        f"Table {name}. Posterior predictive loss when {truth} is true and each arm has {n} "
        "subjects: mean (SD) over replications."
    )
    header = ["T", "Model", *LOSS_HEADINGS.values(), "Used", "Failed"]
    return Table(caption, header, without_repeats(rows, 1), labels=2), values


def _picks_table(plan: Plan) -> Built:
    values = performance.picks(plan)
    rows = [
        [
            *map(str, setting),
            *(number(100 * share) for share in group["share"]),
            *(str(group[count].iloc[0]) for count in ("replications", "redrawn")),
        ]
        for setting, group in values.groupby(["truth", "n"], sort=False)
    ]
    caption = (
        "How often each criterion is smallest for the true model, among "
        f"{', '.join(plan.ppl.models)} (%). The three DICs take pD as printed, by plug-in and by "
        "variance; T1 to T4 are C_∞. Redrawn counts the data sets that were discarded for a "
        "pattern of under four subjects."
    )
    header = ["Truth", "n", "DIC", "Plug-in", "Variance", *performance.SUMMARIES, "Used", "Redrawn"]
    return Table(caption, header, without_repeats(rows, 1), labels=2), values
