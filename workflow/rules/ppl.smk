# truth × n × model. config/ppl-truths.yaml describes the truths and the priors.


rule ppl_shard:
    """Generate one setting's trials, and fit one model to each."""
    input:
        stamp=stamp_of(ppl_recipe),
        chunks=chunks_of(ppl_recipe),
    output:
        shard(PPL_SHARD),
    log:
        f"{RESULTS}/logs/shards/{PPL_SHARD}.log",
    params:
        recipe=ppl_recipe,
        sources=simulation_code("simulate_ppl.py"),
        superseded=on_disk("superseded"),
        forced=is_forced,
    script:
        "../scripts/simulate_ppl.py"


rule growth_hormone_shard:
    """Fit the three models of Table S.2 to the growth hormone trial."""
    input:
        stamp=stamp_of(example_recipe),
        data=ancient(EXAMPLE_DATA),
    output:
        shard(EXAMPLE_SHARD),
    log:
        f"{RESULTS}/logs/shards/{EXAMPLE_SHARD}.log",
    params:
        recipe=example_recipe,
        sources=simulation_code("fit_growth_hormone.py", EXAMPLE_DATA),
        superseded=on_disk("superseded"),
        forced=is_forced,
    script:
        "../scripts/fit_growth_hormone.py"


rule table_s1:
    """Describe the growth hormone trial."""
    input:
        run=run_stamp,
        data=ancient(EXAMPLE_DATA),
        published=published("growth-hormone"),
    output:
        **table_formats("ppl", "S.1"),
    log:
        f"{RESULTS}/logs/tables/ppl/S.1.log",
    params:
        recipe=example_recipe,
        sources=ALL_SOURCES,
    script:
        "../scripts/table_s1.py"


rule ppl_table:
    """Measure one table's cells, and lay it out as the supplement does."""
    input:
        run=run_stamp,
        shards=lambda wildcards: table_shards("ppl", wildcards.table),
    output:
        **table_formats("ppl", "{table}"),
        with_errors=f"{RESULTS}/tables/ppl/{{table}}.mcse.tex",
        measures=f"{RESULTS}/performance/ppl/{{table}}.csv",
    log:
        f"{RESULTS}/logs/tables/ppl/{{table}}.log",
    wildcard_constraints:
        table=one_of(TITLES["ppl"]),
    params:
        study="ppl",
        title=lambda wildcards: TITLES["ppl"][wildcards.table],
        sources=ALL_SOURCES,
        stamps=on_disk("stamps"),
    script:
        "../scripts/table.py"


rule ppl_evidence:
    """The rows of the comparison that bear on one of the errata in resources/errata.yaml."""
    input:
        comparison=f"{RESULTS}/comparison/ppl.csv",
    output:
        f"{RESULTS}/errata/{{erratum}}.csv",
    log:
        f"{RESULTS}/logs/errata/{{erratum}}.log",
    wildcard_constraints:
        erratum=one_of(errata_of("ppl")),
    params:
        sources=ALL_SOURCES,
    script:
        "../scripts/ppl_evidence.py"
