rule gather:
    """All of a study's rows, each once."""
    input:
        run=run_stamp,
        shards=lambda wildcards: SHARDS[wildcards.study],
    output:
        f"{RESULTS}/replicates/{{study}}.parquet",
    log:
        f"{RESULTS}/logs/replicates/{{study}}.log",
    params:
        sources=ALL_SOURCES,
        stamps=on_disk("stamps"),
    script:
        "../scripts/gather.py"


rule performance:
    """All of a study's measures, from those of its tables."""
    input:
        run=run_stamp,
        measures=lambda wildcards: expand(
            f"{RESULTS}/performance/{wildcards.study}/{{table}}.csv",
            table=TABLES[wildcards.study],
        ),
    output:
        report(f"{RESULTS}/performance/{{study}}.csv", category="Measures"),
    log:
        f"{RESULTS}/logs/performance/{{study}}.log",
    params:
        sources=ALL_SOURCES,
    script:
        "../scripts/performance.py"


rule compare:
    """Judge each of a study's numbers against print."""
    input:
        unpack(lambda wildcards: compared_with(wildcards.study)),
        measures=rules.performance.output[0],
    output:
        numbers=report(f"{RESULTS}/comparison/{{study}}.csv", category="Comparison with print"),
        summary=f"{RESULTS}/comparison/{{study}}.md",
    log:
        f"{RESULTS}/logs/comparison/{{study}}.log",
    params:
        sources=ALL_SOURCES,
    script:
        "../scripts/compare.py"


rule side_by_side:
    """One table beside print, from its own cells alone. The default run leaves this out."""
    input:
        unpack(lambda wildcards: compared_with(wildcards.study)),
        measures=f"{RESULTS}/performance/{{study}}/{{table}}.csv",
    output:
        f"{RESULTS}/comparison/{{study}}/{{table}}.md",
    log:
        f"{RESULTS}/logs/comparison/{{study}}/{{table}}.log",
    params:
        sources=ALL_SOURCES,
    script:
        "../scripts/side_by_side.py"


rule shown:
    """For `nonignorable show`. It has no run stamp, so a narrower grid deletes nothing."""
    input:
        unpack(lambda wildcards: compared_with(table_named(wildcards.table)[0])),
        shards=lambda wildcards: table_shards(*table_named(wildcards.table)),
    output:
        "{folder}/shown/{table}.parquet",
    log:
        "{folder}/shown/{table}.log",
    params:
        table=lambda wildcards: table_named(wildcards.table),
        sources=ALL_SOURCES,
        stamps=on_disk("stamps"),
    script:
        "../scripts/shown.py"


rule summary:
    input:
        ppma=f"{RESULTS}/comparison/ppma.csv",
        ppl=f"{RESULTS}/comparison/ppl.csv",
    output:
        f"{RESULTS}/comparison/summary.md",
    log:
        f"{RESULTS}/logs/comparison/summary.log",
    params:
        sources=ALL_SOURCES,
    script:
        "../scripts/summary.py"


rule ppma:
    input:
        SHARDS["ppma"],
        table_files("ppma", TABLES["ppma"]),
        f"{RESULTS}/replicates/ppma.parquet",
        f"{RESULTS}/performance/ppma.csv",
        f"{RESULTS}/comparison/ppma.csv",


rule ppl:
    input:
        SHARDS["ppl"],
        EXAMPLE_SHARDS,
        table_files("ppl", ["S.1", *TABLES["ppl"]] if TRUTHS else []),
        f"{RESULTS}/replicates/ppl.parquet",
        f"{RESULTS}/performance/ppl.csv",
        f"{RESULTS}/comparison/ppl.csv",


rule check:
    """Fail when the reproduction disagrees with print."""
    input:
        rules.ppma.input,
        rules.ppl.input,
        **rules.summary.input,
        summary=rules.summary.output[0],
    log:
        f"{RESULTS}/logs/check.log",
    params:
        sources=ALL_SOURCES,
    script:
        "../scripts/check.py"
