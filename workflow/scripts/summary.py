from nonignorable.atomic import write_text
from nonignorable.comparison.summary import summary_markdown
from nonignorable.pipeline.jobs import job
from nonignorable.pipeline.outputs import read_comparisons

with job(snakemake):
    write_text(
        snakemake.output[0], summary_markdown(read_comparisons(snakemake.input, snakemake.config))
    )
