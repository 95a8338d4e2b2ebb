from nonignorable.atomic import write_text
from nonignorable.pipeline.jobs import job
from nonignorable.pipeline.outputs import (
    departures,
    table_rows,
    write_csv,
    write_latex,
    write_table,
)
from nonignorable.presentation.typeset import ERRORS_TEXT, run_text, to_json
from nonignorable.studies.replicates import STUDIES
from nonignorable.studies.study import TableTitle

with job(snakemake):
    study, name = STUDIES[snakemake.params.study], snakemake.wildcards.table
    rows = table_rows(study, snakemake.input.shards)
    seed, replications = rows["seed"].iloc[0], rows["replicate"].nunique()
    measures = study.measure(name, rows, snakemake.config[study.name]).assign(seed=seed)
    write_csv(snakemake.output.measures, measures)
    title, run = (
        TableTitle(name, snakemake.params.title, k=snakemake.config["ppl"]["k"]),
        run_text(seed, replications),
    )
    notes = departures(measures, snakemake.params.designs, snakemake.config)
    table, values = study.lay_out(title, measures)
    write_table(snakemake.output, table.adding(*notes, run), values.assign(seed=seed))
    table, _ = study.lay_out(title._replace(errors=True), measures)
    table = table.adding("" if table.is_flexible else ERRORS_TEXT, *notes, run)
    write_latex(snakemake.output.with_errors, table)
    if table.is_flexible:
        # The report shows a user's own table with its errors.
        write_text(snakemake.output.json, to_json(table))
