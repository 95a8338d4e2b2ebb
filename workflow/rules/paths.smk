# The paths of the files that rules pass on, and the values that their wildcards can take.

# The designs, each with its right λ, on which the library's defaults are audited.
AUDITED = {"3A": "0", "5D": "0", "6D": "0", "1B": "1"}
AUDITED |= dict.fromkeys(["1C", "2C", "3C", "4C", "5C", "6C"], "inf")
# A run with nothing published to compare with is a study of the user's own.
IS_REPRODUCTION = any(
    grid.overlaps_paper or (grid.tables and config[study]["published"])
    for study, grid in GRIDS.items()
)
IS_THE_PAPERS = any(grid.overlaps_paper for grid in GRIDS.values())
ALL_MODELS = [*ppl_design.MODELS, *PPL["own_models"]]
# A design that varies its factors has a figure of its own, and the others share theirs.
SWEEPS = [entry.table for entry in PPMA_GRID.designs if entry.vary]
PLAIN = [entry for entry in PPMA_GRID.designs if not entry.vary]
# The true λ of each design that has one, by table; and the sizes at which any such cell is run.
TRUE_LAMBDAS = {e.table: lambda_label(e.true_lambda) for e in PLAIN if e.true_lambda is not None}
HAS_ZIPS = PPMA_GRID.has_lambda and set(TRUE_LAMBDAS.values()) & set(PPMA_GRID.lambdas)
ZIP_SIZES = PPMA_GRID.sample_sizes if HAS_ZIPS else []
FIGURES = {
    "agreement": ["z-scores", "reproduced-against-published"] if IS_THE_PAPERS else [],
    "ppma": [
        *(["nested-loop", "coverage", *expand("zip-n{n}", n=ZIP_SIZES)] if PLAIN else []),
        *expand("{kind}-{table}", kind=["sweep", "nested-loop", "coverage", "zip"], table=SWEEPS),
    ],
    "ppl": ["picks"] if PPL_GRID.tables else [],
}
DRAWN = [name for names in FIGURES.values() for name in names]
# The quirks that a table's caption names, by table.
QUIRKS = {
    entry.table: {key: getattr(entry.design, key) for key in ("cc_divisor", "bootstrap_slope")}
    for entry in PPMA_GRID.catalogue.values()
}
ERRATA = load_yaml(RESOURCES / "errata.yaml")


def one_of(names):
    # An empty pattern would match anything.
    return "|".join(re.escape(name) for name in names) or "(?!)"


def on_disk(*parts):
    """Give a path for Python code. Rules use RESULTS, which gets a module's prefix."""
    return Path(rules.html_report.output[0]).parent.joinpath(*parts)


def shard(name):
    return RESULTS / "shards" / f"{name}.parquet"


def table_shards(study):
    return lambda wildcards: [shard(name) for name in GRIDS[study].shards_of(wildcards.table)]


def audit_shards():
    cells = {name: asdict(PPMA_GRID.catalogue[name].design) for name in AUDITED}
    return [
        shard(AUDIT_SHARD.format(**cells[name], n=400, lambda_a=lam))
        for name, lam in AUDITED.items()
    ]


def audit_if_run(wildcards):
    was_run = any(Path(path).exists() for path in rules.audit.input.shards)
    return [rules.audit.output.json] if was_run else []


def chunk(name, start="{start}", stop="{stop}"):
    return RESULTS / "chunks" / name / f"from-{start}-to-{stop}.parquet"


def chunks_of(cell_of):
    def chunks(wildcards):
        recipe, size = cell_of(wildcards).recipe, config["chunk_size"]
        if recipe.stop <= size:
            return []
        starts = range(0, recipe.stop, size)
        return [chunk(recipe.name, start, min(start + size, recipe.stop)) for start in starts]

    return chunks


def published(study):
    return ancient(RESOURCES / "published" / f"{study}.csv")


def judged_by(study):
    return {name: ancient(file) for name, file in compared_with(study, config).items()}


def comparison_files(study):
    """Name a study's files of verdicts. Only the second supplement has SDs beside its means."""
    names = ["ppl", "ppl-sd"] if study == "ppl" else [study]
    return {name.replace("-", "_"): RESULTS / "comparison" / f"{name}.csv" for name in names}


def table_formats(study, table):
    endings = ("csv", "md", "tex", "json")
    return {end: RESULTS / "tables" / study / f"{table}.{end}" for end in endings}


def table_files(study, tables):
    return [path for table in tables for path in table_formats(study, table).values()]


def study_of(wildcards):
    return config["tables"][wildcards.table].get("study", "ppma")


def figure_formats(names):
    return {end: [RESULTS / f"figures/{name}.{end}" for name in names] for end in ("png", "pdf")}


def errata_of(study):
    shown = GRIDS[study].overlaps_paper and not config[study]["published"]
    return [name for name, erratum in ERRATA.items() if erratum["study"] == study and shown]


SHARDS = {study: [shard(name) for name in grid.shards] for study, grid in GRIDS.items()}
EXAMPLE_SHARDS = [shard(EXAMPLE_SHARD)] if PPL_GRID.overlaps_paper else []
# In a path, a scenario is followed by a folder for each of its levels.
SCENARIOS = {entry.design.scenario for entry in PPMA_GRID.catalogue.values()}


wildcard_constraints:
    study=one_of(GRIDS),
    scenario=f"(?:{one_of(sorted(SCENARIOS))})(?:/[^/]+)*?",
    mechanism="[A-Z]",
    n="[^/]+",
    lambda_a=r"((?!\.method-)[^/])+",
    truth=one_of(PPL_GRID.variants),
    model=one_of(ALL_MODELS),
    criterion=one_of(PPL_GRID.criteria),
    start=r"\d+",
    stop=r"\d+",
