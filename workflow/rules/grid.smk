# The cells of both studies, and the tables and figures that they fill.

PPMA_CELL = "scenario-{scenario}/mechanism-{mechanism}/n-{n}"
PPMA_SHARD = f"ppma/{PPMA_CELL}/lambda-{{lambda_a}}"
METHOD_SHARD = f"{PPMA_SHARD}.method-{{method}}"
LAMBDA_FREE_METHOD_SHARD = f"ppma/{PPMA_CELL}/method-{{method}}"
AUDIT_SHARD = f"audit/{PPMA_CELL}/lambda-{{lambda_a}}"
PPL_SHARD = "ppl/truth-{truth}/n-{n}/fit-{model}"
EXAMPLE_SHARD = "growth-hormone"

SAMPLE_SIZES = sorted(PPMA["sample_sizes"])
LAMBDAS = [lambda_label(lam) for lam in sorted(PPMA["lambdas"])]
WITH_LAMBDA = [name for name, own in PPMA["methods"].items() if own.get("uses_lambda", True)]
WITHOUT_LAMBDA = [name for name in PPMA["methods"] if name not in WITH_LAMBDA]
PPMA_TABLES = {entry.table: entry for entry in CATALOGUE.values()}
# The designs, each with its right λ, on which the library's defaults are audited.
AUDITED = {"3A": "0", "5D": "0", "6D": "0", "1B": "1"}
AUDITED |= dict.fromkeys(["1C", "2C", "3C", "4C", "5C", "6C"], "inf")

MODELS = [model for model in ppl_design.MODELS if model in PPL["models"]]
PPL_SETTINGS = [(truth, n) for truth in TRUTHS for n in sorted(PPL["sample_sizes"])]
LOSS_TABLES = {ppl_design.loss_table(*s): s for s in [*ppl_design.PAPER_SETTINGS, *PPL_SETTINGS]}

# By study, the title of every table that can be asked for, and the tables that this run has.
TITLES = {
    "ppma": {table: entry.title for table, entry in PPMA_TABLES.items()},
    "ppl": ppl_design.TITLES | {t: ppl_design.loss_title(*s) for t, s in LOSS_TABLES.items()},
}
TABLES = {"ppma": [entry.table for entry in DESIGNS], "ppl": []}
if TRUTHS:
    losses = [ppl_design.loss_table(*setting) for setting in PPL_SETTINGS]
    TABLES["ppl"] = ["S.2", "S.3", *losses, "picks"]


def one_of(names):
    # An empty pattern would match anything.
    return "|".join(re.escape(name) for name in names) or "(?!)"


def shard(name):
    return f"{RESULTS}/shards/{name}.parquet"


def ppma_shards(entries):
    """scenario × mechanism × n × λ_A, for the paper's methods and then for each of the user's."""
    paths = []
    for entry in entries:
        scenario, mechanism = entry.design.scenario, entry.design.mechanism
        cells = dict(scenario=scenario, mechanism=mechanism, n=SAMPLE_SIZES)
        paths += expand(shard(PPMA_SHARD), **cells, lambda_a=LAMBDAS)
        paths += expand(shard(METHOD_SHARD), **cells, lambda_a=LAMBDAS, method=WITH_LAMBDA)
        paths += expand(shard(LAMBDA_FREE_METHOD_SHARD), **cells, method=WITHOUT_LAMBDA)
    return paths


def ppl_shards(settings):
    """truth × n × model."""
    patterns = [expand(shard(PPL_SHARD), truth=truth, n=n, model=MODELS) for truth, n in settings]
    return flatten(patterns)


def table_named(text):
    """The study and table that a user means, in any letter case."""
    names = [(study, table) for study in TITLES for table in TITLES[study] if table != "picks"]
    for spelling in (text.lower(), f"{text.lower()}-a"):
        for study, table in names:
            if table.lower() == spelling:
                return study, table
    raise WorkflowError(f"There is no table {text}. Allowed: {', '.join(t for _, t in names)}.")


def table_shards(study, table):
    if study == "ppma":
        return ppma_shards([PPMA_TABLES[table]])
    if table in LOSS_TABLES:
        return ppl_shards([LOSS_TABLES[table]])
    return [shard(EXAMPLE_SHARD)] if table == "S.2" else ppl_shards(PPL_SETTINGS)


def audit_shards():
    designs = [CATALOGUE[name].design for name in AUDITED]
    return expand(
        shard(AUDIT_SHARD.replace("{n}", "400")),
        zip,
        scenario=[design.scenario for design in designs],
        mechanism=[design.mechanism for design in designs],
        lambda_a=AUDITED.values(),
    )


SHARDS = {"ppma": ppma_shards(DESIGNS), "ppl": ppl_shards(PPL_SETTINGS)}
EXAMPLE_SHARDS = [shard(EXAMPLE_SHARD)] if TRUTHS else []


# The true λ of each design that has one, by table; and whether any such cell is in the grid.
TRUE_LAMBDAS = {e.table: lambda_label(e.true_lambda) for e in DESIGNS if e.true_lambda is not None}
ZIP_SIZES = SAMPLE_SIZES if set(TRUE_LAMBDAS.values()) & set(LAMBDAS) else []
FIGURES = {
    "agreement": ["z-scores", "reproduced-against-published"],
    "ppma": ["nested-loop", "coverage", *expand("zip-n{n}", n=ZIP_SIZES)],
    "ppl": ["picks"],
}
DRAWN = [name for kind, names in FIGURES.items() if TABLES.get(kind, True) for name in names]


wildcard_constraints:
    study=one_of(TABLES),
    scenario=one_of(entry.design.scenario for entry in CATALOGUE.values()),
    mechanism="[A-Z]",
    n="[^/]+",
    lambda_a=r"((?!\.method-)[^/])+",
    truth=one_of(ALL_TRUTHS),
    model=one_of(ppl_design.MODELS),
    start=r"\d+",
    stop=r"\d+",
