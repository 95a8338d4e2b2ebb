import os
from pathlib import Path

import yaml

from nonignorable.atomic import write_text
from nonignorable.pipeline.jobs import job
from nonignorable.pipeline.stamps import replace_run_stamp

with job(snakemake):
    os.utime(snakemake.input[0], (0, 0))
    settings = Path(snakemake.output.settings)
    replace_run_stamp(Path(snakemake.output.stamp), settings.parent, snakemake.params.derived)
    write_text(settings, yaml.safe_dump(snakemake.config, sort_keys=False))
