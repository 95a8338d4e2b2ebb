from pathlib import Path

import pandas as pd

from nonignorable.atomic import write_text
from nonignorable.pipeline.config import load_yaml
from nonignorable.pipeline.jobs import job
from nonignorable.pipeline.outputs import choices_in_force, read_comparisons
from nonignorable.report.page import Contents, erratum, render
from nonignorable.store.shards import read_header
from nonignorable.typeset import from_json


def tables_in(files):
    return [from_json(Path(file).read_text("utf-8")) for file in files]


with job(snakemake):
    files, params = snakemake.input, snakemake.params
    wording = load_yaml(Path(files.errata))
    evidence = zip(params.errata, files.evidence, strict=True)
    contents = Contents(
        comparisons=read_comparisons(files),
        titles=params.titles,
        figures=dict(
            zip(params.figures, (Path(f).read_bytes() for f in files.figures), strict=True)
        ),
        errata=[
            erratum(wording[name], pd.read_csv(file, dtype={"n": str})) for name, file in evidence
        ],
        audit=tables_in(files.audit),
        before={"ppl": {"S.1": tables_in(files.before)}} if files.before else {},
        after={"ppl": {"picks": tables_in(files.after)}} if files.after else {},
        glossary=load_yaml(Path(files.glossary)),
        choices=choices_in_force(files.choices, snakemake.config),
        shards=[read_header(Path(path)) for path in files.shards],
        results_dir=Path(snakemake.output[0]).parent,
        config=snakemake.config,
        defaults=params.defaults,
    )
    write_text(snakemake.output[0], render(contents))
