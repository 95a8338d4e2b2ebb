from pathlib import Path

from nonignorable.studies.job_log import logged
from nonignorable.studies.plan import Plan
from nonignorable.studies.ppl import tables as ppl
from nonignorable.studies.ppma import tables as ppma
from nonignorable.studies.typeset import write_table

with logged(snakemake.log[0]):
    study = {"ppma": ppma, "ppl": ppl}[snakemake.params.study]
    table, values = study.build_table(Plan(snakemake.config), snakemake.wildcards.table)
    write_table(table, values, Path(snakemake.output[0]))
