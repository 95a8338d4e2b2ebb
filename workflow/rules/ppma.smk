# scenario × mechanism × n × λ_A. config/ppma-scenarios.yaml describes the designs.


rule ppma_shard:
    """Generate one cell's data sets, and fit the paper's methods to each."""
    input:
        stamp=stamp_of(ppma_recipe),
        chunks=chunks_of(ppma_recipe),
    output:
        shard(PPMA_SHARD),
    log:
        f"{RESULTS}/logs/shards/{PPMA_SHARD}.log",
    params:
        recipe=ppma_recipe,
        sources=ppma_code,
        superseded=on_disk("superseded"),
        forced=is_forced,
    script:
        "../scripts/simulate_ppma.py"


rule method_shard:
    """Generate the same data sets, and fit one of the user's methods to each."""
    input:
        stamp=stamp_of(method_recipe),
        chunks=chunks_of(method_recipe),
    output:
        shard(METHOD_SHARD),
    log:
        f"{RESULTS}/logs/shards/{METHOD_SHARD}.log",
    wildcard_constraints:
        method=one_of(WITH_LAMBDA),
    params:
        recipe=method_recipe,
        sources=method_code,
        superseded=on_disk("superseded"),
        forced=is_forced,
    script:
        "../scripts/simulate_method.py"


use rule method_shard as lambda_free_method_shard with:
    output:
        shard(LAMBDA_FREE_METHOD_SHARD),
    log:
        f"{RESULTS}/logs/shards/{LAMBDA_FREE_METHOD_SHARD}.log",
    wildcard_constraints:
        method=one_of(WITHOUT_LAMBDA),


rule ppma_table:
    """Measure one table's cells, and lay it out as the supplement does."""
    input:
        run=run_stamp,
        shards=lambda wildcards: table_shards("ppma", wildcards.table),
    output:
        **table_formats("ppma", "{table}"),
        with_errors=f"{RESULTS}/tables/ppma/{{table}}.mcse.tex",
        measures=f"{RESULTS}/performance/ppma/{{table}}.csv",
    log:
        f"{RESULTS}/logs/tables/ppma/{{table}}.log",
    wildcard_constraints:
        table=one_of(TITLES["ppma"]),
    params:
        study="ppma",
        title=lambda wildcards: TITLES["ppma"][wildcards.table],
        sources=ALL_SOURCES,
        stamps=on_disk("stamps"),
    script:
        "../scripts/table.py"


rule paired_table:
    """Each method against the reference, on the same data sets. The default run leaves this out."""
    input:
        run=run_stamp,
        shards=lambda wildcards: table_shards("ppma", wildcards.table),
    output:
        **table_formats("paired", "{table}"),
    log:
        f"{RESULTS}/logs/tables/paired/{{table}}.log",
    wildcard_constraints:
        table=one_of(TITLES["ppma"]),
    params:
        title=lambda wildcards: TITLES["ppma"][wildcards.table],
        reference=PPMA["reference"],
        sources=ALL_SOURCES,
        stamps=on_disk("stamps"),
    script:
        "../scripts/paired_table.py"


rule ppma_evidence:
    """Simulate the evidence for one of the errata in resources/errata.yaml."""
    input:
        run=run_stamp,
        published=published("ppma"),
    output:
        f"{RESULTS}/errata/{{erratum}}.csv",
    log:
        f"{RESULTS}/logs/errata/{{erratum}}.log",
    wildcard_constraints:
        erratum=one_of(errata_of("ppma")),
    params:
        science=SCENARIOS,
        options=PPMA,
        seed=SEED,
        replications=REPLICATIONS["ppma"],
        sources=ALL_SOURCES,
    script:
        "../scripts/ppma_evidence.py"


rule audit_shard:
    """Generate one cell's data sets, and analyse each with the library's defaults."""
    input:
        stamp=stamp_of(audit_recipe),
        chunks=chunks_of(audit_recipe),
    output:
        shard(AUDIT_SHARD),
    log:
        f"{RESULTS}/logs/shards/{AUDIT_SHARD}.log",
    params:
        recipe=audit_recipe,
        sources=simulation_code("simulate_audit.py"),
        superseded=on_disk("superseded"),
        forced=is_forced,
    script:
        "../scripts/simulate_audit.py"


rule audit:
    """The coverage of the library's default methods. The default run leaves this out."""
    input:
        run=run_stamp,
        shards=audit_shards(),
        published=published("ppma"),
    output:
        csv=f"{RESULTS}/audit/coverage.csv",
        json=f"{RESULTS}/audit/coverage.json",
    log:
        f"{RESULTS}/logs/audit.log",
    params:
        sources=ALL_SOURCES,
        stamps=on_disk("stamps"),
    script:
        "../scripts/audit.py"
