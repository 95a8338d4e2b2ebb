import shutil

from nonignorable.atomic import atomic_path, write_text
from nonignorable.pipeline.jobs import job

with job(snakemake):
    params = snakemake.params
    write_text(params.settings_file, params.settings)
    for copy, original in params.copies.items():
        (path := params.settings_file.parent / copy).parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(path) as temporary:
            shutil.copyfile(original, temporary)
    write_text(snakemake.output.stamp, "".join(f"{path.as_posix()}\n" for path in params.derived))
