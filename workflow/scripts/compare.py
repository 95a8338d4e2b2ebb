from pathlib import Path

from nonignorable.atomic import write_text
from nonignorable.comparison.compare import compare, read_numbers
from nonignorable.comparison.discrepancies import Discrepancy
from nonignorable.comparison.summary import Comparison, summary_markdown
from nonignorable.pipeline.config import load_yaml
from nonignorable.pipeline.jobs import job
from nonignorable.pipeline.outputs import write_csv
from nonignorable.studies.registry import STUDIES

with job(snakemake):
    study, files = STUDIES[snakemake.wildcards.study], snakemake.input
    known = [Discrepancy(**entry) for entry in load_yaml(Path(files.discrepancies))]
    measures, published = (read_numbers(path, study) for path in (files.measures, files.published))
    numbers = compare(study, measures, published, known)
    write_csv(snakemake.output.numbers, numbers)
    write_text(snakemake.output.summary, summary_markdown([Comparison(study, numbers)]))
