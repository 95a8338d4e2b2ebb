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


rule performance:
    """All of a study's measures, from those of its tables."""
    input:
        run=run_stamp,
        measures=lambda wildcards: expand(
            RESULTS / f"performance/{wildcards.study}/{{table}}.csv",
            table=GRID.tables[wildcards.study],
        ),
    output:
        report(RESULTS / "performance/{study}.csv", category="Measures"),
    log:
        RESULTS / "logs/performance/{study}.log",
    script:
        "../scripts/performance.py"


rule compare:
    """Judge each of a study's numbers against print."""
    input:
        unpack(compared_with),
        measures=rules.performance.output[0],
    output:
        numbers=report(RESULTS / "comparison/{study}.csv", category="Comparison with print"),
        summary=RESULTS / "comparison/{study}.md",
    log:
        RESULTS / "logs/comparison/{study}.log",
    script:
        "../scripts/compare.py"


rule side_by_side:
    """One table beside print, from its own cells alone. The default run leaves this out."""
    input:
        unpack(compared_with),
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
        table_files("ppma", GRID.tables["ppma"]),
        RESULTS / "replicates/ppma.parquet",
        RESULTS / "performance/ppma.csv",
        RESULTS / "comparison/ppma.csv",


rule ppl:
    input:
        SHARDS["ppl"],
        EXAMPLE_SHARDS,
        table_files("ppl", ["S.1", *GRID.tables["ppl"]] if GRID.tables["ppl"] else []),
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
