from nonignorable.errors import InputError
from nonignorable.studies.comparison.compare import read_comparisons
from nonignorable.studies.comparison.summary import check_sentence
from nonignorable.studies.job_log import logged

with logged(snakemake.log[0]):
    passed, sentence = check_sentence(read_comparisons(snakemake.input))
    if not passed:
        raise InputError(f"{sentence} See {snakemake.input.summary}.")
    print(sentence)
