from nonignorable.pipeline.jobs import job
from nonignorable.pipeline.outputs import departures, table_rows, write_table
from nonignorable.presentation.typeset import run_text
from nonignorable.studies.ppma.performance import paired_differences, paired_table
from nonignorable.studies.ppma.study import PPMA

with job(snakemake):
    rows = table_rows(PPMA, snakemake.input.shards)
    differences = paired_differences(rows, snakemake.params.reference)
    run = run_text(rows["seed"].iloc[0], rows["replicate"].nunique())
    methods = rows[["scenario", "method"]].drop_duplicates().assign(table=snakemake.wildcards.table)
    notes = departures(methods, snakemake.params.designs, snakemake.config)
    table = paired_table(snakemake.params.title, differences).adding(*notes, run)
    write_table(snakemake.output, table, differences)
