# scenario × mechanism × n × λ_A. config/ppma-scenarios.yaml describes the designs.


rule ppma_shard:
    """Generate one cell's data sets, and fit the paper's methods to each."""
    input:
        outdated=RUN.if_outdated(CELLS.ppma),
        chunks=CELLS.chunks(CELLS.ppma),
    output:
        PLAN.shard(PPMA_SHARD),
    log:
        RESULTS / f"logs/shards/{PPMA_SHARD}.log",
    params:
        cell=CELLS.ppma,
    script:
        "../scripts/simulate_ppma.py"


rule method_shard:
    """Generate the same data sets, and fit one of the user's methods to each."""
    input:
        outdated=RUN.if_outdated(CELLS.method),
        chunks=CELLS.chunks(CELLS.method),
    output:
        PLAN.shard(METHOD_SHARD),
    log:
        RESULTS / f"logs/shards/{METHOD_SHARD}.log",
    wildcard_constraints:
        method=one_of(PLAN.ppma.with_lambda),
    params:
        cell=CELLS.method,
        quantile=quantile_of,
    script:
        "../scripts/simulate_method.py"


use rule method_shard as lambda_free_method_shard with:
    output:
        PLAN.shard(LAMBDA_FREE_METHOD_SHARD),
    log:
        RESULTS / f"logs/shards/{LAMBDA_FREE_METHOD_SHARD}.log",
    wildcard_constraints:
        method=one_of(PLAN.ppma.without_lambda),


rule paired_table:
    """Compare methods on the same data sets. The default run does so for users' designs."""
    input:
        run=RUN.current_stamp,
        shards=PLAN.table_shards("ppma"),
    output:
        **PLAN.table("paired", "{table}"),
    log:
        RESULTS / "logs/tables/paired/{table}.log",
    wildcard_constraints:
        table=one_of(PLAN.ppma.titles),
    params:
        title=lambda wildcards: PLAN.ppma.titles[wildcards.table],
        reference=config["ppma"]["reference"],
        designs=PLAN.quirks,
    script:
        "../scripts/paired_table.py"


rule ppma_evidence:
    """Simulate the evidence for one of the errata in resources/errata.yaml."""
    input:
        run=RUN.current_stamp,
        published=published("ppma"),
    output:
        RESULTS / "errata/{erratum}.csv",
    log:
        RESULTS / "logs/errata/{erratum}.log",
    wildcard_constraints:
        erratum=one_of(PLAN.errata["ppma"]),
    params:
        science=PLAN.ppma.science,
        options=config["ppma"],
        seed=config["seed"],
        replications=PLAN.replications["ppma"],
    script:
        "../scripts/ppma_evidence.py"


rule audit_shard:
    """Generate one cell's data sets, and analyse each with the library's defaults."""
    input:
        outdated=RUN.if_outdated(CELLS.audit),
        chunks=CELLS.chunks(CELLS.audit),
    output:
        PLAN.shard(AUDIT_SHARD),
    log:
        RESULTS / f"logs/shards/{AUDIT_SHARD}.log",
    params:
        cell=CELLS.audit,
    script:
        "../scripts/simulate_audit.py"


rule audit:
    """Measure the coverage of the library's default methods. The default run leaves this out."""
    input:
        run=RUN.current_stamp,
        shards=PLAN.audit_shards(),
        published=published("ppma"),
    output:
        csv=RESULTS / "audit/coverage.csv",
        json=RESULTS / "audit/coverage.json",
    log:
        RESULTS / "logs/audit.log",
    script:
        "../scripts/audit.py"
