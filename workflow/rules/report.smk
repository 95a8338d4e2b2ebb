TABLE_S1 = [rules.table_s1.output.json, rules.table_s1.output.compared_json]


rule agreement_figures:
    input:
        **rules.summary.input,
    output:
        **PLAN.figure_files(PLAN.figures["agreement"]),
    log:
        RESULTS / "logs/figures/agreement.log",
    script:
        "../scripts/agreement_figures.py"


rule ppma_figures:
    input:
        measures=RESULTS / "performance/ppma.csv",
        replicates=RESULTS / "replicates/ppma.parquet",
    output:
        **PLAN.figure_files(PLAN.figures["ppma"]),
    log:
        RESULTS / "logs/figures/ppma.log",
    params:
        true_lambdas=PLAN.true_lambdas,
        sweeps=PLAN.sweeps,
        names=PLAN.figures["ppma"],
    script:
        "../scripts/ppma_figures.py"


rule ppl_figures:
    input:
        measures=RESULTS / "performance/ppl.csv",
    output:
        **PLAN.figure_files(PLAN.figures["ppl"]),
    log:
        RESULTS / "logs/figures/ppl.log",
    script:
        "../scripts/ppl_figures.py"


rule figures:
    input:
        **PLAN.figure_files(PLAN.all_figures),


rule errata:
    input:
        expand(RESULTS / "errata/{name}.csv", name=PLAN.all_errata),


# What the report on a reproduction and that on a study of the user's own both read.
ANY_REPORT = {
    "run": RUN.current_stamp,
    "own_tables": [PLAN.table("own", table)["json"] for table in config["tables"]],
    "paired": [PLAN.table("paired", table)["json"] for table in PLAN.ppma.paired],
    "glossary": ancient(RESOURCES / "glossary.yaml"),
    "figures": PLAN.figure_files(PLAN.all_figures)["png"],
    "shards": [*PLAN.shards["ppma"], *PLAN.shards["ppl"], *PLAN.example_shards],
    **{f"{study}_rows": RESULTS / "replicates" / f"{study}.parquet" for study in PLAN.studies},
}

if PLAN.is_the_papers:

    rule html_report:
        input:
            **ANY_REPORT,
            **rules.summary.input,
            **{
                f"{study}_measures": RESULTS / "performance" / f"{study}.csv"
                for study in PLAN.grids
            },
            evidence=rules.errata.input,
            audit=RUN.audit_if_run,
            before=TABLE_S1 if PLAN.ppl.overlaps_paper else [],
            after=[RESULTS / "tables/ppl/picks.json"] if PLAN.ppl.tables else [],
            errata=ancient(RESOURCES / "errata.yaml"),
            choices=ancient(RESOURCES / "choices.yaml"),
        output:
            report(RESULTS / "report.html", category="Report"),
        log:
            RESULTS / "logs/report.log",
        params:
            titles={study: grid.titles for study, grid in PLAN.grids.items()},
            figures=PLAN.all_figures,
            errata=PLAN.all_errata,
            defaults=checked_config(),
        script:
            "../scripts/report.py"

else:

    rule html_report:
        input:
            **ANY_REPORT,
            **(rules.summary.input if PLAN.is_reproduction else {}),
            **{f"{s}_measures": RESULTS / "performance" / f"{s}.csv" for s in PLAN.studies},
            tables=[PLAN.table(s, t)["json"] for s in PLAN.studies for t in PLAN.grids[s].tables],
        output:
            report(RESULTS / "report.html", category="Report"),
        log:
            RESULTS / "logs/report.log",
        params:
            figures=PLAN.all_figures,
            defaults=checked_config(),
        script:
            "../scripts/own_report.py"
