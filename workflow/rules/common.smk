# Helpers of the rules: for stamps, chunks, derived files, and the start and end of a run.

RUN_STAMP = f"run/{digest_of(config, SCENARIOS, PPL_SCIENCE, ALL_SOURCES.digest)}"
# Snakemake leaves a finished job's missing input alone, unless that has a changed input itself.
# So this file is new in each run and is dated in the future, until a stamp's job has seen it.
TRIGGER = Path(".snakemake", "nonignorable", "trigger")
if workflow.is_main_process:
    TRIGGER.parent.mkdir(parents=True, exist_ok=True)
    TRIGGER.write_text(repr(STARTED))
    os.utime(TRIGGER, (2**31 - 1,) * 2)
os.environ.setdefault("NONIGNORABLE_FORCED", "no")


envvars:
    "NONIGNORABLE_FORCED",


def on_disk(*parts):
    """For params. Inputs and outputs use RESULTS, to which Snakemake adds a module's prefix."""
    return Path(rules.begin_run.output.settings).parent.joinpath(*parts)


def is_forced(wildcards):
    # A cluster job is always started with --force, so the main process has to tell it.
    if workflow.is_main_process:
        asked = workflow.dag_settings
        forced = asked.forcetargets or asked.forceall or asked.forcerun
        os.environ["NONIGNORABLE_FORCED"] = "yes" if forced else "no"
    return os.environ["NONIGNORABLE_FORCED"] == "yes"


@functools.cache
def is_current(stamp):
    """A second stamp beside it means that another run's results were copied over these."""
    path = on_disk("stamps", stamp)
    return list(path.parent.glob("[!.]*")) == [path]


def trigger(stamp):
    if workflow.touch and not is_current(stamp):
        raise WorkflowError("--touch cannot make results of other settings or code current.")
    return local(ancient(str(TRIGGER)) if is_current(stamp) else str(TRIGGER))


def stamp_file(stamp):
    path = f"{RESULTS}/stamps/{stamp}"
    return ancient(path) if is_current(stamp) else path


def run_stamp(wildcards):
    return stamp_file(RUN_STAMP)


def stamp_of(recipe_of):
    def stamp(wildcards):
        recipe = recipe_of(wildcards)
        return stamp_file(f"{recipe.name}/{recipe.digest}")

    return stamp


def chunk(name, start="{start}", stop="{stop}"):
    return f"{RESULTS}/chunks/{name}/from-{start}-to-{stop}.parquet"


def chunks_of(recipe_of):
    def chunks(wildcards):
        recipe, size = recipe_of(wildcards), config["chunk_size"]
        if recipe.stop <= size:
            return []
        starts = range(0, recipe.stop, size)
        return [chunk(recipe.name, start, min(start + size, recipe.stop)) for start in starts]

    return chunks


def part_of(recipe_of):
    return lambda w: replace(recipe_of(w), start=int(w.start), stop=int(w.stop))


def published(study):
    return ancient(RESOURCES / "published" / f"{study}.csv")


def compared_with(study):
    """A user's own numbers come without our notes, which are about the paper's."""
    if OWN_PUBLISHED[study]:
        return {"own_published": ancient(OWN_PUBLISHED[study])}
    notes = ("exceptions", "choices", "errata")
    return {"published": published(study)} | {n: ancient(RESOURCES / f"{n}.yaml") for n in notes}


def table_formats(study, table):
    return {end: f"{RESULTS}/tables/{study}/{table}.{end}" for end in ("csv", "md", "tex", "json")}


def table_files(study, tables):
    return [path for table in tables for path in table_formats(study, table).values()]


def figure_formats(names):
    return {end: [f"{RESULTS}/figures/{name}.{end}" for name in names] for end in ("png", "pdf")}


def errata_of(study):
    shown = TABLES[study] and not OWN_PUBLISHED[study]
    return [name for name, erratum in ERRATA.items() if erratum["study"] == study and shown]


def audit_if_run(wildcards):
    was_run = any(Path(path).exists() for path in rules.audit.input.shards)
    return [rules.audit.output.json] if was_run else []


def derived_files(wildcards):
    """Every file that a run with this configuration can derive, relative to the results."""
    paths = [*rules.all.input, *rules.audit.output, *rules.table_s1.output]
    paths += expand(rules.paired_table.output, table=list(TITLES["ppma"]))
    for study, titles in TITLES.items():
        for rule in (
            getattr(rules, f"{study}_table"),
            rules.gather,
            rules.performance,
            rules.compare,
            rules.side_by_side,
        ):
            paths += expand(rule.output, study=study, table=list(titles))
    derived = {Path(path).relative_to(on_disk()) for path in paths}
    return sorted(path.as_posix() for path in derived if path.parts[0] != "shards")


def hold_locks():
    try:
        locks.hold(on_disk(".lock"))
        locks.hold(locks.LIVE_RUNS, shared=True)
    except InputError as error:
        raise WorkflowError(str(error)) from None


def drop_default_rate_limit():
    """Under a rate limit, which no option removes, Snakemake 9 wakes once a second for every job
    that has ever finished. That would cost as much as the simulations."""
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if workflow.local_exec and limit and (limit.max_jobs, limit.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None


def show_progress():
    brief = sys.stderr.isatty() or "NONIGNORABLE_BRIEF" in os.environ
    if brief and not (workflow.output_settings.verbose or workflow.output_settings.quiet):
        show_only_progress(logger, len(workflow.dag))


def print_verdict():
    """The opening lines of this run's summary or, without one, of each study's."""
    files = [on_disk("comparison", f"{name}.md") for name in ("summary", *TABLES)]
    fresh = [file for file in files if file.exists() and file.stat().st_mtime > STARTED]
    for file in files[:1] if files[0] in fresh else fresh:
        print(file.read_text(encoding="utf-8").split("\n##")[0].partition("\n")[2])
