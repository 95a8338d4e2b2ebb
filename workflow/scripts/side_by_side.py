from nonignorable.atomic import write_text
from nonignorable.comparison.compare import read_numbers
from nonignorable.comparison.summary import side_by_side
from nonignorable.pipeline.jobs import job
from nonignorable.pipeline.outputs import compare_with_files
from nonignorable.presentation.typeset import to_markdown
from nonignorable.studies.replicates import STUDIES

with job(snakemake):
    study = STUDIES[snakemake.params.study]
    measures = read_numbers(snakemake.input.measures, study)
    comparison = compare_with_files(study, measures, snakemake.input, snakemake.config)
    write_text(snakemake.output[0], to_markdown(side_by_side(comparison, measures)))
