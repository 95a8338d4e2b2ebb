rule ppma_table:
    input:
        lambda wildcards: paths(ppma_table_jobs(wildcards)),
    output:
        table_files("ppma", ["{table}"]),
    log:
        f"{RESULTS}/logs/tables/ppma/{{table}}.log",
    wildcard_constraints:
        table=one_of(PLAN.ppma.tables),
    conda:
        CONDA
    params:
        study="ppma",
        code=source_hash("studies.ppma.tables"),
        jobs=lambda wildcards: fingerprint(ppma_table_jobs(wildcards)),
        caption=lambda wildcards: repr(PLAN.ppma.entries[PLAN.ppma.tables[wildcards.table]]),
    script:
        "../scripts/table.py"


rule ppl_table:
    input:
        lambda wildcards: paths(PLAN.ppl.table_jobs(wildcards.table)),
    output:
        table_files("ppl", ["{table}"]),
    log:
        f"{RESULTS}/logs/tables/ppl/{{table}}.log",
    wildcard_constraints:
        table=one_of([*PLAN.ppl.tables, *PLAN.ppl.loss_tables]),
    conda:
        CONDA
    params:
        study="ppl",
        code=source_hash("studies.ppl.tables"),
        jobs=lambda wildcards: fingerprint(PLAN.ppl.table_jobs(wildcards.table)),
    script:
        "../scripts/table.py"


rule audit:
    input:
        paths(PLAN.ppma.audit_jobs()),
    output:
        f"{RESULTS}/audit/coverage.csv",
    log:
        f"{RESULTS}/logs/audit.log",
    conda:
        CONDA
    params:
        code=source_hash("studies.ppma.performance"),
    script:
        "../scripts/audit.py"
