"""Beginning a run in a folder that may hold another's outputs."""

from collections.abc import Iterable
from pathlib import Path

from nonignorable.atomic import write_text


def replace_run_stamp(stamp: Path, results: Path, outputs: Iterable[str]) -> None:
    """Delete what other runs derived from their shards, and leave `stamp` the only run's stamp.

    A stamp lists, relative to `results`, the files that its run can make. Nothing else is touched.
    """
    others, outputs = list(stamp.parent.glob("[!.]*")), list(outputs)
    listed = [line for other in others for line in other.read_text("utf-8").splitlines()]
    for name in {*outputs, *listed}:
        if not Path(name).is_absolute() and ".." not in Path(name).parts:
            (results / name).unlink(missing_ok=True)
    for other in others:
        other.unlink()
    write_text(stamp, "".join(f"{name}\n" for name in outputs))
