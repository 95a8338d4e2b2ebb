from nonignorable.comparison.compare import read_numbers
from nonignorable.pipeline.jobs import job
from nonignorable.pipeline.outputs import write_csv
from nonignorable.studies.ppl.study import PPL, evidence

with job(snakemake):
    numbers = read_numbers(snakemake.input.comparison, PPL)
    write_csv(snakemake.output[0], evidence(snakemake.wildcards.erratum, numbers))
