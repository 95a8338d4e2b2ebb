import os
from pathlib import Path

from nonignorable.pipeline.jobs import job

with job(snakemake):
    # Snakemake takes an input that is newer than the output for a fault of the clock.
    os.utime(snakemake.input.trigger, (0, 0))
    snakemake.params.replacement.set_aside(snakemake.config)
    snakemake.params.replacement.bar_forced_rows()
    Path(snakemake.output[0]).touch()
