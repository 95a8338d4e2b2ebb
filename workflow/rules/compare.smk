for study, grid in PLAN.grids.items():

    rule:
        """Measure one table's cells, and lay it out as the supplement does."""
        name:
            f"{study}_table"
        input:
            run=RUN.current_stamp,
            shards=PLAN.table_shards(study),
        output:
            **PLAN.table(study, "{table}"),
            with_errors=RESULTS / "tables" / study / "{table}.mcse.tex",
            measures=RESULTS / "performance" / study / "{table}.csv",
        log:
            RESULTS / "logs/tables" / study / "{table}.log",
        wildcard_constraints:
            table=one_of(grid.titles),
        params:
            study=study,
            title=lambda wildcards, titles=grid.titles: titles[wildcards.table],
            designs=PLAN.quirks,
        script:
            "../scripts/table.py"

    rule:
        """Join the measures of the study's tables, and judge each against the published one."""
        name:
            f"{study}_comparison"
        input:
            **PLAN.judged_by(study),
            run=RUN.current_stamp,
            measures=[RESULTS / "performance" / study / f"{table}.csv" for table in grid.tables],
        output:
            **{
                name: report(path, category="Comparison with the published tables")
                for name, path in PLAN.verdicts(study).items()
            },
            measures=report(RESULTS / "performance" / f"{study}.csv", category="Measures"),
            summary=RESULTS / "comparison" / f"{study}.md",
        log:
            RESULTS / "logs/comparison" / f"{study}.log",
        params:
            study=study,
        script:
            "../scripts/compare.py"

    rule:
        """Compare one table, from its own cells alone. The default run leaves this out."""
        name:
            f"{study}_side_by_side"
        input:
            **PLAN.judged_by(study),
            measures=RESULTS / "performance" / study / "{table}.csv",
        output:
            RESULTS / "comparison" / study / "{table}.md",
        log:
            RESULTS / "logs/comparison" / study / "{table}.log",
        wildcard_constraints:
            table=one_of(grid.titles),
        params:
            study=study,
        script:
            "../scripts/side_by_side.py"


rule own_table:
    """Lay out one of the configuration's `tables`."""
    input:
        measures=lambda wildcards: RESULTS / "performance" / f"{PLAN.study_of(wildcards)}.csv",
    output:
        **PLAN.table("own", "{table}"),
    log:
        RESULTS / "logs/tables/own/{table}.log",
    wildcard_constraints:
        table=one_of(config["tables"]),
    params:
        study=PLAN.study_of,
        replications=lambda wildcards: PLAN.replications[PLAN.study_of(wildcards)],
        designs=PLAN.quirks,
    script:
        "../scripts/own_table.py"


rule gather:
    """Gather all of a study's rows into one file, each of them once."""
    input:
        run=RUN.current_stamp,
        shards=lambda wildcards: PLAN.shards[wildcards.study],
    output:
        RESULTS / "replicates/{study}.parquet",
    log:
        RESULTS / "logs/replicates/{study}.log",
    script:
        "../scripts/gather.py"


rule summary:
    input:
        **PLAN.verdicts("ppma"),
        **PLAN.verdicts("ppl"),
    output:
        RESULTS / "comparison/summary.md",
    log:
        RESULTS / "logs/comparison/summary.log",
    script:
        "../scripts/summary.py"


rule ppma:
    input:
        PLAN.shards["ppma"],
        PLAN.tables("ppma", PLAN.ppma.tables),
        PLAN.tables("paired", PLAN.ppma.paired),
        RESULTS / "replicates/ppma.parquet",
        RESULTS / "performance/ppma.csv",
        RESULTS / "comparison/ppma.csv",


rule ppl:
    input:
        PLAN.shards["ppl"],
        PLAN.example_shards,
        PLAN.tables("ppl", ["S.1"] if PLAN.ppl.overlaps_paper else []),
        PLAN.tables("ppl", PLAN.ppl.tables),
        RESULTS / "replicates/ppl.parquet",
        RESULTS / "performance/ppl.csv",
        *PLAN.verdicts("ppl").values(),


rule check:
    """Fail when the reproduction disagrees with the published tables."""
    input:
        rules.ppma.input,
        rules.ppl.input,
        **rules.summary.input,
        summary=rules.summary.output[0],
    log:
        RESULTS / "logs/check.log",
    script:
        "../scripts/check.py"
