import pandas as pd

from nonignorable.pipeline.jobs import input_shards, job
from nonignorable.pipeline.outputs import write_csv, write_table
from nonignorable.studies.registry import STUDIES
from nonignorable.studies.study import TableTitle
from nonignorable.typeset import run_text

with job(snakemake):
    study, name = STUDIES[snakemake.params.study], snakemake.wildcards.table
    rows = pd.concat(study.each_once(input_shards(snakemake)), ignore_index=True)
    seed, replications = rows["seed"].iloc[0], rows["replicate"].nunique()
    measures = study.measure(name, rows).assign(seed=seed)
    write_csv(snakemake.output.measures, measures)
    table, values = study.lay_out(TableTitle(name, snakemake.params.title), measures)
    table = table._replace(caption=f"{table.caption} {run_text(seed, replications)}")
    write_table(snakemake.output, table, values.assign(seed=seed))
