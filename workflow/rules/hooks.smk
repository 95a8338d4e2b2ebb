# What a run does when its jobs start, and when they have ended.


def drop_default_rate_limit():
    """Remove the default limit on the rate of local jobs, which no option can.

    Under it, Snakemake 9 wakes once a second for every job that has ever finished. That would cost
    as much as the simulations.
    """
    limiter = workflow.scheduler.job_rate_limiter
    if workflow.local_exec and limiter and (limiter.max_jobs, limiter.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None


def show_progress():
    brief = sys.stderr.isatty() or "NONIGNORABLE_BRIEF" in os.environ
    if brief and not (workflow.output_settings.verbose or workflow.output_settings.quiet):
        show_only_progress(logger, len(workflow.dag))


def verify_run():
    """Fail if code or shards changed during the run.

    A second stamp then keeps the tables out of date, even if the edit is undone.
    """
    try:
        ALL_SOURCES.verify()
        replacement().verify()
    except InputError as error:
        if stamps():
            on_disk(DISTURBED).touch()
        raise SystemExit(f"nonignorable: {error}") from None


def record_shards_alone():
    """Record the settings of a run that made only shards, so that `show` takes them as they are."""
    if on_disk("shards").exists() and not on_disk("settings.yaml").exists():
        record_run(on_disk(), SETTINGS, COPIES)


def print_verdict():
    """Print the opening lines of this run's summary or, without one, of each study's."""
    files = [on_disk("comparison", f"{name}.md") for name in ("summary", *GRIDS)]
    fresh = [file for file in files if file.exists() and file.stat().st_mtime > STARTED]
    for file in files[:1] if files[0] in fresh else fresh:
        print(file.read_text(encoding="utf-8").split("\n##")[0].partition("\n")[2])
