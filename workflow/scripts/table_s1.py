from pathlib import Path

import pandas as pd

from nonignorable.pipeline.jobs import job
from nonignorable.pipeline.outputs import write_table
from nonignorable.studies.ppl.growth_hormone import records
from nonignorable.studies.ppl.table_s1 import describe

with job(snakemake):
    recipe = snakemake.params.recipe
    correlation = recipe.settings["correlations"][0]
    arms = records(Path(snakemake.input.data), correlation, recipe.seed, 0)
    source = "records" if correlation is None else "surrogate (illustrative)"
    write_table(snakemake.output, *describe(arms, pd.read_csv(snakemake.input.published), source))
