import pandas as pd

from nonignorable.pipeline.jobs import input_shards, job
from nonignorable.pipeline.outputs import write_table
from nonignorable.studies.ppma.paired import paired_differences, paired_table
from nonignorable.studies.ppma.performance import each_once
from nonignorable.typeset import run_text

with job(snakemake):
    rows = pd.concat(each_once(input_shards(snakemake)), ignore_index=True)
    differences = paired_differences(rows, snakemake.params.reference)
    run = run_text(rows["seed"].iloc[0], rows["replicate"].nunique())
    table = paired_table(snakemake.params.title, differences).adding(run)
    write_table(snakemake.output, table, differences)
