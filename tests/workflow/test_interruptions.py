import contextlib
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tests.support import (
    ROOT,
    assert_same_rows,
    configure,
    nonignorable,
    reproduce,
    run_module,
    shard_files,
    shard_times,
)

CONFIG = {
    "replications": 150,
    "ppma": {"designs": ["3A"], "sample_sizes": [100, 200], "lambdas": [0, 1]},
    "ppl": {"truths": []},
}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = configure(tmp_path_factory.mktemp("undisturbed"), CONFIG)
    reproduce(folder, "ppma")
    return folder


@contextlib.contextmanager
def running(folder):
    """A run on one core, with the signals that it would have in a terminal."""
    with (configure(folder, CONFIG) / "output").open("w") as output:
        run = psutil.Popen(
            [sys.executable, "-m", "nonignorable", "reproduce", "ppma", "--cores", "1"],
            cwd=folder,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        )
    try:
        yield run
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
        run.wait()


def job_after(run, folder, finished):
    """The process of the first shard's job that starts once `finished` shards are done."""
    while run.poll() is None:
        if (folder / "output").read_text().count("(Rule: ppma_shard)") >= finished:
            for child in run.children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    words = child.cmdline()
                    if words[:1] == [sys.executable] and words[-1].endswith("simulate_ppma.py"):
                        return child
        time.sleep(0.01)
    pytest.fail((folder / "output").read_text())


@pytest.mark.parametrize(
    ("victim", "finished"),
    [
        ("ctrl-c", 2),
        ("job", 1),
        ("everything", 3),
        pytest.param("snakemake", 2, marks=pytest.mark.slow),
        pytest.param("everything", 0, marks=pytest.mark.slow),
    ],
)
def test_one_step_finishes_an_interrupted_run(victim, finished, tmp_path, undisturbed):
    with running(tmp_path) as run:
        job = job_after(run, tmp_path, finished)
        kept = shard_times(tmp_path)
        if victim in ("job", "snakemake"):
            (job if victim == "job" else run).kill()
        else:
            os.killpg(run.pid, signal.SIGINT if victim == "ctrl-c" else signal.SIGKILL)
        assert run.wait() != 0
        if victim == "everything":
            assert "nonignorable resume" in reproduce(tmp_path, "ppma", succeeds=False)
        # A job that outlived Snakemake is still at work here.
        nonignorable(tmp_path, "resume", "ppma", "--cores", 2)
    assert len(kept) == finished
    assert kept.items() <= shard_times(tmp_path).items()
    assert_same_rows(tmp_path, undisturbed)
    for table in (undisturbed / "results/tables/ppma").iterdir():
        assert (tmp_path / table.relative_to(undisturbed)).read_bytes() == table.read_bytes()


def test_a_second_run_is_refused_and_harms_nothing(tmp_path, undisturbed):
    with running(tmp_path) as run:
        job = job_after(run, tmp_path, 1)
        job.suspend()
        other_seed = ["ppma", "--cores", 1, "--config", "seed=1"]
        assert "Another run" in nonignorable(tmp_path, "resume", *other_seed, succeeds=False)
        assert "Another run" in nonignorable(tmp_path, "reproduce", *other_seed, succeeds=False)
        (tmp_path / "Snakefile").write_text(
            f'module ours:\n    snakefile: "{ROOT}/workflow/Snakefile"\nuse rule * from ours as *\n'
        )
        as_module = run_module(tmp_path, "snakemake", "ppma", "--cores", 1, succeeds=False)
        assert "Another run" in as_module
        job.resume()
        assert run.wait() == 0
    assert len(shard_files(tmp_path)) == 4
    assert_same_rows(tmp_path, undisturbed)
