rule errata:
    output:
        expand(f"{RESULTS}/errata/{{name}}.csv", name=errata_names(PLAN)),
    log:
        f"{RESULTS}/logs/errata.log",
    conda:
        CONDA
    params:
        code=source_hash("report.evidence", "studies/ppma/*.yaml", "studies/published/*.csv"),
        settings=repr((config["seed"], config["replications"], PLAN.ppl.draws)),
        bootstrap_samples=config["ppma"]["bootstrap_samples"],
    script:
        "../scripts/errata.py"


rule figures:
    input:
        **rules.summary.input,
        shards=paths(PLAN.jobs()),
    output:
        expand(f"{RESULTS}/figures/{{name}}.{{end}}", name=figure_names(PLAN), end=["png", "pdf"]),
    log:
        f"{RESULTS}/logs/figures.log",
    conda:
        CONDA
    params:
        code=source_hash("report.figures"),
    script:
        "../scripts/figures.py"


rule html_report:
    input:
        **rules.summary.input,
        errata=rules.errata.output,
        figures=rules.figures.output,
        audit=audit_if_run,
    output:
        page=f"{RESULTS}/report.html",
        settings=f"{RESULTS}/settings.yaml",
    log:
        f"{RESULTS}/logs/report.log",
    conda:
        CONDA
    params:
        code=source_hash("report.page", "report/templates/*", "studies/choices.md"),
        settings=lambda _: repr(config),
        defaults=checked_config({}, SCHEMA),
    script:
        "../scripts/report.py"
