from pathlib import Path

from nonignorable.atomic import write_text
from nonignorable.pipeline.jobs import job
from nonignorable.pipeline.report_inputs import read_run, read_tables
from nonignorable.report.parts import render_own_study

with job(snakemake):
    names = [f"{Path(file).parent.name}/{Path(file).stem}" for file in snakemake.input.tables]
    tables = dict(zip(names, read_tables(snakemake.input.tables), strict=True))
    write_text(snakemake.output[0], render_own_study(read_run(snakemake), tables))
