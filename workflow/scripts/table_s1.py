from pathlib import Path

import pandas as pd

from nonignorable.atomic import write_text
from nonignorable.pipeline.jobs import job
from nonignorable.pipeline.outputs import write_table
from nonignorable.presentation.typeset import to_json, to_markdown
from nonignorable.studies.ppl.growth_hormone import trial_arms
from nonignorable.studies.ppl.table_s1 import beside_published, describe, lay_out

with job(snakemake):
    arms = trial_arms(
        Path(snakemake.input.data), snakemake.params.records, snakemake.params.seed, 0
    )
    values = describe(arms, pd.read_csv(snakemake.input.published))
    write_table(snakemake.output, lay_out(values), values)
    compared = beside_published(values)
    write_text(snakemake.output.compared_md, to_markdown(compared))
    write_text(snakemake.output.compared_json, to_json(compared))
