# scenario × mechanism × n × λ_A. config/ppma-scenarios.yaml describes the designs.


rule ppma_shard:
    """Generate one cell's data sets, and fit the paper's methods to each."""
    input:
        outdated=if_outdated(ppma_cell),
        chunks=chunks_of(ppma_cell),
    output:
        shard(PPMA_SHARD),
    log:
        RESULTS / f"logs/shards/{PPMA_SHARD}.log",
    params:
        cell=ppma_cell,
    script:
        "../scripts/simulate_ppma.py"


rule method_shard:
    """Generate the same data sets, and fit one of the user's methods to each."""
    input:
        outdated=if_outdated(method_cell),
        chunks=chunks_of(method_cell),
    output:
        shard(METHOD_SHARD),
    log:
        RESULTS / f"logs/shards/{METHOD_SHARD}.log",
    wildcard_constraints:
        method=one_of(PPMA_GRID.with_lambda),
    params:
        cell=method_cell,
        quantile=quantile_of,
    script:
        "../scripts/simulate_method.py"


use rule method_shard as lambda_free_method_shard with:
    output:
        shard(LAMBDA_FREE_METHOD_SHARD),
    log:
        RESULTS / f"logs/shards/{LAMBDA_FREE_METHOD_SHARD}.log",
    wildcard_constraints:
        method=one_of(PPMA_GRID.without_lambda),


rule paired_table:
    """Compare methods on the same data sets. The default run does so for users' designs."""
    input:
        run=run_stamp,
        shards=table_shards("ppma"),
    output:
        **table_formats("paired", "{table}"),
    log:
        RESULTS / "logs/tables/paired/{table}.log",
    wildcard_constraints:
        table=one_of(PPMA_GRID.titles),
    params:
        title=lambda wildcards: PPMA_GRID.titles[wildcards.table],
        reference=PPMA["reference"],
        designs=QUIRKS,
    script:
        "../scripts/paired_table.py"


rule ppma_evidence:
    """Simulate the evidence for one of the errata in resources/errata.yaml."""
    input:
        run=run_stamp,
        published=published("ppma"),
    output:
        RESULTS / "errata/{erratum}.csv",
    log:
        RESULTS / "logs/errata/{erratum}.log",
    wildcard_constraints:
        erratum=one_of(errata_of("ppma")),
    params:
        science=PPMA_GRID.science,
        options=PPMA,
        seed=SEED,
        replications=REPLICATIONS["ppma"],
    script:
        "../scripts/ppma_evidence.py"


rule audit_shard:
    """Generate one cell's data sets, and analyse each with the library's defaults."""
    input:
        outdated=if_outdated(audit_cell),
        chunks=chunks_of(audit_cell),
    output:
        shard(AUDIT_SHARD),
    log:
        RESULTS / f"logs/shards/{AUDIT_SHARD}.log",
    params:
        cell=audit_cell,
    script:
        "../scripts/simulate_audit.py"


rule audit:
    """Measure the coverage of the library's default methods. The default run leaves this out."""
    input:
        run=run_stamp,
        shards=audit_shards(),
        published=published("ppma"),
    output:
        csv=RESULTS / "audit/coverage.csv",
        json=RESULTS / "audit/coverage.json",
    log:
        RESULTS / "logs/audit.log",
    script:
        "../scripts/audit.py"
