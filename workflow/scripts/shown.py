from nonignorable.errors import InputError
from nonignorable.pipeline.jobs import job
from nonignorable.pipeline.outputs import compare_with_inputs, table_rows
from nonignorable.studies.registry import STUDIES

with job(snakemake):
    name, table = snakemake.params.table
    if not snakemake.input.shards:
        raise InputError(f"Under these settings, table {table} has no cells.")
    study = STUDIES[name]
    rows = table_rows(study, snakemake)
    measures = study.measure(table, rows).assign(seed=rows["seed"].iloc[0])
    numbers = compare_with_inputs(study, measures, snakemake.input)
    numbers[numbers["verdict"] != "not-run"].assign(study=name).to_parquet(snakemake.output[0])
