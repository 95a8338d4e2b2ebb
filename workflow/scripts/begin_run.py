from nonignorable.atomic import write_text
from nonignorable.pipeline.jobs import job

with job(snakemake):
    write_text(snakemake.params.settings_file, snakemake.params.settings)
    write_text(snakemake.output.stamp, "".join(f"{name}\n" for name in snakemake.params.derived))
