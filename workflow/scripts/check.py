from nonignorable.comparison.check import check_sentence
from nonignorable.errors import InputError
from nonignorable.pipeline.jobs import job
from nonignorable.pipeline.outputs import read_comparisons

with job(snakemake):
    passed, sentence = check_sentence(read_comparisons(snakemake.input))
    if not passed:
        raise InputError(f"{sentence} See {snakemake.input.summary}.")
    print(sentence)
