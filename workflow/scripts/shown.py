import pandas as pd

from nonignorable.errors import InputError
from nonignorable.pipeline.jobs import input_shards, job
from nonignorable.pipeline.outputs import compare_with_inputs
from nonignorable.studies.registry import STUDIES

with job(snakemake):
    name, table = snakemake.params.table
    if not snakemake.input.shards:
        raise InputError(f"Under these settings, table {table} has no cells.")
    study = STUDIES[name]
    rows = pd.concat(study.each_once(input_shards(snakemake)), ignore_index=True)
    measures = study.measure(table, rows).assign(seed=rows["seed"].iloc[0])
    numbers = compare_with_inputs(study, measures, snakemake.input)
    numbers[numbers["verdict"] != "not-run"].assign(study=name).to_parquet(snakemake.output[0])
