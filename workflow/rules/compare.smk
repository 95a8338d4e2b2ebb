for study, grid in GRIDS.items():

    rule:
        """Measure one table's cells, and lay it out as the supplement does."""
        name:
            f"{study}_table"
        input:
            run=run_stamp,
            shards=table_shards(study),
        output:
            **table_formats(study, "{table}"),
            with_errors=RESULTS / "tables" / study / "{table}.mcse.tex",
            measures=RESULTS / "performance" / study / "{table}.csv",
        log:
            RESULTS / "logs/tables" / study / "{table}.log",
        wildcard_constraints:
            table=one_of(grid.titles),
        params:
            study=study,
            title=lambda wildcards, titles=grid.titles: titles[wildcards.table],
        script:
            "../scripts/table.py"


rule gather:
    """All of a study's rows, each once."""
    input:
        run=run_stamp,
        shards=lambda wildcards: SHARDS[wildcards.study],
    output:
        RESULTS / "replicates/{study}.parquet",
    log:
        RESULTS / "logs/replicates/{study}.log",
    script:
        "../scripts/gather.py"


rule compare:
    """Join the measures of a study's tables, and judge each against print."""
    input:
        unpack(judged_by),
        run=run_stamp,
        measures=lambda wildcards: [
            RESULTS / "performance" / wildcards.study / f"{table}.csv"
            for table in GRIDS[wildcards.study].tables
        ],
    output:
        measures=report(RESULTS / "performance/{study}.csv", category="Measures"),
        numbers=report(RESULTS / "comparison/{study}.csv", category="Comparison with print"),
        summary=RESULTS / "comparison/{study}.md",
    log:
        RESULTS / "logs/comparison/{study}.log",
    script:
        "../scripts/compare.py"


rule side_by_side:
    """One table beside print, from its own cells alone. The default run leaves this out."""
    input:
        unpack(judged_by),
        measures=RESULTS / "performance/{study}/{table}.csv",
    output:
        RESULTS / "comparison/{study}/{table}.md",
    log:
        RESULTS / "logs/comparison/{study}/{table}.log",
    script:
        "../scripts/side_by_side.py"


rule summary:
    input:
        ppma=RESULTS / "comparison/ppma.csv",
        ppl=RESULTS / "comparison/ppl.csv",
    output:
        RESULTS / "comparison/summary.md",
    log:
        RESULTS / "logs/comparison/summary.log",
    script:
        "../scripts/summary.py"


rule ppma:
    input:
        SHARDS["ppma"],
        table_files("ppma", PPMA_GRID.tables),
        RESULTS / "replicates/ppma.parquet",
        RESULTS / "performance/ppma.csv",
        RESULTS / "comparison/ppma.csv",


rule ppl:
    input:
        SHARDS["ppl"],
        EXAMPLE_SHARDS,
        table_files("ppl", ["S.1", *PPL_GRID.tables] if PPL_GRID.tables else []),
        RESULTS / "replicates/ppl.parquet",
        RESULTS / "performance/ppl.csv",
        RESULTS / "comparison/ppl.csv",


rule check:
    """Fail when the reproduction disagrees with print."""
    input:
        rules.ppma.input,
        rules.ppl.input,
        **rules.summary.input,
        summary=rules.summary.output[0],
    log:
        RESULTS / "logs/check.log",
    script:
        "../scripts/check.py"
