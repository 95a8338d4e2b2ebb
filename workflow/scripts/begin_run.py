from nonignorable.atomic import write_text
from nonignorable.pipeline.jobs import job
from nonignorable.pipeline.own_files import record_run

with job(snakemake):
    params = snakemake.params
    record_run(params.results, snakemake.config, params.copies)
    write_text(snakemake.output.stamp, "".join(f"{path.as_posix()}\n" for path in params.derived))
