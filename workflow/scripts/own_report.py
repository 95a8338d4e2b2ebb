from pathlib import Path

from nonignorable.atomic import write_text
from nonignorable.comparison.compare import read_numbers
from nonignorable.pipeline.jobs import job
from nonignorable.pipeline.outputs import read_comparisons, read_run, tables_by_path
from nonignorable.pipeline.yaml_files import load_yaml
from nonignorable.report.parts import render_own_study
from nonignorable.studies.replicates import STUDIES

with job(snakemake):
    files = snakemake.input
    measures = {
        name: read_numbers(file, study)
        for name, study in STUDIES.items()
        if (file := files.get(f"{name}_measures"))
    }
    page = render_own_study(
        read_run(snakemake),
        tables_by_path(files.tables),
        measures,
        read_comparisons(files, snakemake.config) if files.get("ppma") else [],
        load_yaml(Path(files.glossary))["own"],
        snakemake.params.defaults,
    )
    write_text(snakemake.output[0], page)
