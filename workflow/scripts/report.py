from pathlib import Path

import pandas as pd

from nonignorable.atomic import write_text
from nonignorable.comparison.compare import read_numbers
from nonignorable.pipeline.jobs import job
from nonignorable.pipeline.outputs import choices_in_force, read_comparisons, read_run, read_tables
from nonignorable.pipeline.yaml_files import load_yaml
from nonignorable.report.page import Contents, erratum, render
from nonignorable.studies.replicates import STUDIES

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    wording = load_yaml(Path(files.errata))
    evidence = zip(params.errata, files.evidence, strict=True)
    contents = Contents(
        comparisons=read_comparisons(files, snakemake.config),
        titles=params.titles,
        measures={name: read_numbers(files[f"{name}_measures"], s) for name, s in STUDIES.items()},
        errata=[
            erratum(wording[name], pd.read_csv(file, dtype={"n": str})) for name, file in evidence
        ],
        audit=read_tables(files.audit),
        before={"ppl": {"S.1": read_tables(files.before)}} if files.before else {},
        after={"ppl": {"picks": read_tables(files.after)}} if files.after else {},
        glossary=load_yaml(Path(files.glossary)),
        choices=choices_in_force(files.choices, snakemake.config),
        results_dir=Path(snakemake.output[0]).parent,
        defaults=params.defaults,
    )
    write_text(snakemake.output[0], render(read_run(snakemake), contents))
