rule compare:
    input:
        lambda wildcards: paths(study_jobs(wildcards)),
    output:
        numbers=f"{RESULTS}/comparison/{{study}}.csv",
        summary=f"{RESULTS}/comparison/{{study}}.md",
    log:
        f"{RESULTS}/logs/comparison/{{study}}.log",
    wildcard_constraints:
        study="ppma|ppl",
    conda:
        CONDA
    params:
        code=source_hash(
            "studies.comparison.summary", "studies/comparison/*.yaml", "studies/published/*.csv"
        ),
        jobs=lambda wildcards: fingerprint(study_jobs(wildcards)),
    script:
        "../scripts/compare.py"


rule summary:
    input:
        ppma=f"{RESULTS}/comparison/ppma.csv",
        ppl=f"{RESULTS}/comparison/ppl.csv",
    output:
        f"{RESULTS}/comparison/summary.md",
    log:
        f"{RESULTS}/logs/comparison/summary.log",
    conda:
        CONDA
    params:
        code=source_hash("studies.comparison.summary"),
    script:
        "../scripts/summary.py"


rule check:
    """Fail when the reproduction disagrees with print."""
    input:
        **rules.summary.input,
        summary=rules.summary.output,
    log:
        f"{RESULTS}/logs/check.log",
    conda:
        CONDA
    script:
        "../scripts/check.py"


rule ppma:
    input:
        paths(PLAN.ppma.jobs()),
        table_files("ppma", [PLAN.ppma.entries[design].table for design in PLAN.ppma.designs]),
        f"{RESULTS}/comparison/ppma.csv",


rule ppl:
    input:
        paths(PLAN.ppl.jobs()),
        table_files("ppl", PLAN.ppl.tables),
        f"{RESULTS}/comparison/ppl.csv",
