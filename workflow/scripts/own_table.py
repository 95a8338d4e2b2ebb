from nonignorable.comparison.compare import read_numbers
from nonignorable.pipeline.jobs import job
from nonignorable.pipeline.outputs import departures, write_table
from nonignorable.pipeline.own_tables import own_table
from nonignorable.presentation.typeset import run_text
from nonignorable.studies.replicates import STUDIES

with job(snakemake):
    name, params = snakemake.wildcards.table, snakemake.params
    measures = read_numbers(snakemake.input.measures, STUDIES[params.study])
    table, numbers = own_table(name, snakemake.config["tables"][name], measures)
    notes = departures(numbers, params.designs, snakemake.config)
    run = run_text(snakemake.config["seed"], params.replications)
    write_table(snakemake.output, table.adding(*notes, run), numbers)
