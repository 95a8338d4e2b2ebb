from nonignorable.comparison.check import check
from nonignorable.errors import InputError
from nonignorable.pipeline.jobs import job
from nonignorable.pipeline.outputs import read_comparisons

with job(snakemake):
    standing, sentence = check(read_comparisons(snakemake.input, snakemake.config))
    if standing != "passes":
        raise InputError(f"{sentence} See {snakemake.input.summary}.")
    print(sentence)
