rule agreement_figures:
    input:
        **rules.summary.input,
    output:
        **figure_formats(FIGURES["agreement"]),
    log:
        f"{RESULTS}/logs/figures/agreement.log",
    params:
        sources=ALL_SOURCES,
    script:
        "../scripts/agreement_figures.py"


rule ppma_figures:
    input:
        measures=f"{RESULTS}/performance/ppma.csv",
        replicates=f"{RESULTS}/replicates/ppma.parquet",
    output:
        **figure_formats(FIGURES["ppma"]),
    log:
        f"{RESULTS}/logs/figures/ppma.log",
    params:
        true_lambdas=TRUE_LAMBDAS,
        zip_sizes=ZIP_SIZES,
        sources=ALL_SOURCES,
    script:
        "../scripts/ppma_figures.py"


rule ppl_figures:
    input:
        measures=f"{RESULTS}/performance/ppl.csv",
    output:
        **figure_formats(FIGURES["ppl"]),
    log:
        f"{RESULTS}/logs/figures/ppl.log",
    params:
        sources=ALL_SOURCES,
    script:
        "../scripts/ppl_figures.py"


rule figures:
    input:
        **figure_formats(DRAWN),


rule errata:
    input:
        expand(f"{RESULTS}/errata/{{name}}.csv", name=errata_of("ppma") + errata_of("ppl")),


rule html_report:
    input:
        **rules.summary.input,
        figures=rules.figures.input.png,
        evidence=rules.errata.input,
        audit=audit_if_run,
        before=[f"{RESULTS}/tables/ppl/S.1.json"] if TRUTHS else [],
        after=[f"{RESULTS}/tables/ppl/picks.json"] if TRUTHS else [],
        glossary=ancient(RESOURCES / "glossary.yaml"),
        shards=[*SHARDS["ppma"], *SHARDS["ppl"], *EXAMPLE_SHARDS],
        settings=ancient(rules.begin_run.output.settings),
        errata=ancient(RESOURCES / "errata.yaml"),
        choices=ancient(RESOURCES / "choices.yaml"),
    output:
        report(f"{RESULTS}/report.html", category="Report"),
    log:
        f"{RESULTS}/logs/report.log",
    params:
        titles=TITLES,
        figures=DRAWN,
        errata=errata_of("ppma") + errata_of("ppl"),
        defaults=checked_config(),
        sources=ALL_SOURCES,
    script:
        "../scripts/report.py"
