from nonignorable.atomic import write_text
from nonignorable.studies.comparison.compare import read_comparisons
from nonignorable.studies.comparison.summary import summary_markdown
from nonignorable.studies.job_log import logged

with logged(snakemake.log[0]):
    write_text(snakemake.output[0], summary_markdown(read_comparisons(snakemake.input)))
