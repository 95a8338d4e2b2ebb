TABLE_S1 = [rules.table_s1.output.json, rules.table_s1.output.compared_json]


rule agreement_figures:
    input:
        **rules.summary.input,
    output:
        **figure_formats(FIGURES["agreement"]),
    log:
        RESULTS / "logs/figures/agreement.log",
    script:
        "../scripts/agreement_figures.py"


rule ppma_figures:
    input:
        measures=RESULTS / "performance/ppma.csv",
        replicates=RESULTS / "replicates/ppma.parquet",
    output:
        **figure_formats(FIGURES["ppma"]),
    log:
        RESULTS / "logs/figures/ppma.log",
    params:
        true_lambdas=TRUE_LAMBDAS,
        zip_sizes=ZIP_SIZES,
    script:
        "../scripts/ppma_figures.py"


rule ppl_figures:
    input:
        measures=RESULTS / "performance/ppl.csv",
    output:
        **figure_formats(FIGURES["ppl"]),
    log:
        RESULTS / "logs/figures/ppl.log",
    script:
        "../scripts/ppl_figures.py"


rule figures:
    input:
        **figure_formats(DRAWN),


rule errata:
    input:
        expand(RESULTS / "errata/{name}.csv", name=errata_of("ppma") + errata_of("ppl")),


rule html_report:
    input:
        **rules.summary.input,
        figures=rules.figures.input.png,
        evidence=rules.errata.input,
        audit=audit_if_run,
        before=TABLE_S1 if PPL_GRID.tables else [],
        after=[RESULTS / "tables/ppl/picks.json"] if PPL_GRID.tables else [],
        glossary=ancient(RESOURCES / "glossary.yaml"),
        shards=[*SHARDS["ppma"], *SHARDS["ppl"], *EXAMPLE_SHARDS],
        errata=ancient(RESOURCES / "errata.yaml"),
        choices=ancient(RESOURCES / "choices.yaml"),
    output:
        report(RESULTS / "report.html", category="Report"),
    log:
        RESULTS / "logs/report.log",
    params:
        titles={study: grid.titles for study, grid in GRIDS.items()},
        figures=DRAWN,
        errata=errata_of("ppma") + errata_of("ppl"),
        defaults=checked_config(),
    script:
        "../scripts/report.py"
