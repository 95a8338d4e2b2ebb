from nonignorable.atomic import write_text
from nonignorable.comparison.compare import Comparison, compare, read_numbers
from nonignorable.comparison.summary import summary_markdown
from nonignorable.pipeline.jobs import job
from nonignorable.pipeline.outputs import read_notes, write_csv
from nonignorable.studies.registry import STUDIES

with job(snakemake):
    study, files = STUDIES[snakemake.wildcards.study], snakemake.input
    measures, published = (read_numbers(path, study) for path in (files.measures, files.published))
    numbers = compare(
        study, measures, published, read_notes(files.exceptions, files.choices, files.errata)
    )
    write_csv(snakemake.output.numbers, numbers)
    write_text(snakemake.output.summary, summary_markdown([Comparison(study, numbers)]))
