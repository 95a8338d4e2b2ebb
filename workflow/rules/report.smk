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
        sweeps=SWEEPS,
        names=FIGURES["ppma"],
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


# What the report on a reproduction and that on a study of the user's own both read.
RUN_STUDIES = [study for study, grid in GRIDS.items() if grid.tables]
ANY_REPORT = {
    "run": run_stamp,
    "own_tables": [table_formats("own", table)["json"] for table in config["tables"]],
    "paired": [table_formats("paired", table)["json"] for table in PPMA_GRID.paired],
    "glossary": ancient(RESOURCES / "glossary.yaml"),
    "figures": figure_formats(DRAWN)["png"],
    "shards": [*SHARDS["ppma"], *SHARDS["ppl"], *EXAMPLE_SHARDS],
    **{f"{study}_rows": RESULTS / "replicates" / f"{study}.parquet" for study in RUN_STUDIES},
}

if IS_THE_PAPERS:

    rule html_report:
        input:
            **ANY_REPORT,
            **rules.summary.input,
            **{f"{study}_measures": RESULTS / "performance" / f"{study}.csv" for study in GRIDS},
            evidence=rules.errata.input,
            audit=audit_if_run,
            before=TABLE_S1 if PPL_GRID.overlaps_paper else [],
            after=[RESULTS / "tables/ppl/picks.json"] if PPL_GRID.tables else [],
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

else:

    rule html_report:
        input:
            **ANY_REPORT,
            **(rules.summary.input if IS_REPRODUCTION else {}),
            **{f"{s}_measures": RESULTS / "performance" / f"{s}.csv" for s in RUN_STUDIES},
            tables=[table_formats(s, t)["json"] for s in RUN_STUDIES for t in GRIDS[s].tables],
        output:
            report(RESULTS / "report.html", category="Report"),
        log:
            RESULTS / "logs/report.log",
        params:
            figures=DRAWN,
            defaults=checked_config(),
        script:
            "../scripts/own_report.py"
