import pandas as pd

from nonignorable.atomic import write_text
from nonignorable.comparison.compare import read_numbers
from nonignorable.pipeline.jobs import job
from nonignorable.pipeline.outputs import write_csv
from nonignorable.presentation.typeset import to_json
from nonignorable.store.shards import read_shards
from nonignorable.studies.ppma.study import PPMA, audit_coverage, audit_table

with job(snakemake):
    frames = list(PPMA.frames_of_shards(read_shards(snakemake.input.shards)))
    marked = [
        share for rows in frames for share in rows.groupby("method", sort=False)["marked"].mean()
    ]
    coverage = audit_coverage(pd.concat(PPMA.measure("", rows, {}) for rows in frames), marked)
    write_csv(snakemake.output.csv, coverage)
    table = audit_table(coverage, read_numbers(snakemake.input.published, PPMA))
    write_text(snakemake.output.json, to_json(table))
