import pandas as pd

from nonignorable.atomic import write_text
from nonignorable.comparison.compare import read_numbers
from nonignorable.comparison.summary import summary_markdown
from nonignorable.pipeline.jobs import job
from nonignorable.pipeline.outputs import compare_with_files, write_csv
from nonignorable.studies.measures import SD, VALUES
from nonignorable.studies.replicates import STUDIES

with job(snakemake):
    study = STUDIES[snakemake.params.study]
    tables = [read_numbers(path, study) for path in snakemake.input.measures]
    none = pd.DataFrame(columns=[*study.keys, *VALUES, "seed"])
    measures = pd.concat(tables or [none], ignore_index=True)
    write_csv(snakemake.output.measures, measures)
    comparison = compare_with_files(study, measures, snakemake.input, snakemake.config)
    write_csv(snakemake.output[study.name], comparison.numbers)
    if study.prints_sds:
        write_csv(snakemake.output[study.name + SD], comparison.sds)
    write_text(snakemake.output.summary, summary_markdown([comparison]))
