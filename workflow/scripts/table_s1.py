from pathlib import Path

import pandas as pd

from nonignorable.pipeline.jobs import job
from nonignorable.pipeline.outputs import write_table
from nonignorable.studies.ppl.growth_hormone import trial_arms
from nonignorable.studies.ppl.table_s1 import describe

with job(snakemake):
    params = snakemake.params
    arms = trial_arms(Path(snakemake.input.data), params.records, params.seed, 0)
    write_table(snakemake.output, *describe(arms, pd.read_csv(snakemake.input.published)))
