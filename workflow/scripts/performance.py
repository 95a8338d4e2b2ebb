import pandas as pd

from nonignorable.comparison.compare import read_numbers
from nonignorable.pipeline.jobs import job
from nonignorable.pipeline.outputs import write_csv
from nonignorable.studies.measures import VALUES
from nonignorable.studies.registry import STUDIES

with job(snakemake):
    study = STUDIES[snakemake.wildcards.study]
    tables = [read_numbers(path, study) for path in snakemake.input.measures]
    none = pd.DataFrame(columns=[*study.keys, *VALUES, "seed"])
    write_csv(snakemake.output[0], pd.concat(tables or [none]))
