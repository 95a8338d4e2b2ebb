from nonignorable.comparison.compare import read_numbers
from nonignorable.pipeline.jobs import job
from nonignorable.pipeline.outputs import write_csv
from nonignorable.studies.ppl.evidence import EVIDENCE, Trials
from nonignorable.studies.ppl.study import PPL

with job(snakemake):
    run, published = snakemake.params, read_numbers(snakemake.input.published, PPL)
    trials = Trials(run.science, run.options, run.seed, run.replications, published)
    write_csv(snakemake.output[0], EVIDENCE[snakemake.wildcards.erratum](trials))
