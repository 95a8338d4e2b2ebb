# What is out of date. A shard's header says what made it. All that is derived from shards shares
# one stamp, a file named after a digest of the settings, code and published numbers. Those files
# are `ancient` as inputs, so that their dates do not matter.

STAMP = stamp_of(SETTINGS, GRIDS, ALL_SOURCES)
SET_ASIDE = RESULTS / "stamps/set-aside"
# Snakemake leaves a finished job alone unless something upstream of it has a newer input. This
# file, which only this process knows, is dated in the future until set_aside has seen it.
TRIGGER = tempfile.NamedTemporaryFile(prefix="nonignorable-")
os.utime(TRIGGER.name, (2**31 - 1,) * 2)


@functools.cache
def replacement():
    return Replacement(on_disk())


def if_outdated(cell_of):
    """Make the input function by which an outdated shard or chunk is set aside and made again."""

    @refusing()
    def inputs(wildcards):
        # On a cluster's node, the main process has done all this.
        if not workflow.is_main_process:
            return []
        recipe = cell_of(wildcards).recipe
        hold_lock()
        path, dag = str(on_disk("shards", f"{recipe.name}.parquet")), workflow.dag
        forced = path in dag.forcefiles or any(rule.is_producer(path) for rule in dag.forcerules)
        outdated = replacement().add_shard(recipe, forced, workflow.dag_settings.forceall)
        return after_setting_aside() if outdated else []

    return inputs


def after_setting_aside():
    if workflow.touch:
        raise InputError("--touch cannot make results of other settings or code current.")
    return [SET_ASIDE]


@refusing()
def run_stamp(wildcards):
    hold_lock()
    return RESULTS / STAMP if is_new_run() else ancient(RESULTS / STAMP)


@functools.cache
def is_new_run():
    """Say whether the folder has anything derived that these settings and this code did not make.

    A second stamp means that another run's results were copied over these. An output without its
    job's log is a user's own file.
    """
    return workflow.is_main_process and (
        stamps() != [on_disk(STAMP)]
        or not on_disk("settings.yaml").exists()
        or any(path.exists() and not log.exists() for path, log in derived_files().items())
        or (own_functions(SETTINGS) and has_changed_files(on_disk(), GRIDS))
    )


@refusing()
def earlier_run(wildcards):
    """Have the earlier run's files set aside, and any others that this run could overwrite."""
    listed = [Path(line) for stamp in stamps() for line in stamp.read_text("utf-8").splitlines()]
    inside = [on_disk(path) for path in listed if not path.is_absolute() and ".." not in path.parts]
    replacement().files.update(stamps(), inside, derived_files(), derived_files().values())
    replacement().files.update(
        on_disk(copy) for copy in COPIES if on_disk(copy).resolve() not in COPIES.values()
    )
    # `show` records the settings before any run has begun.
    settings = on_disk("settings.yaml")
    if settings.exists() and settings.read_bytes() != to_yaml(SETTINGS).encode():
        replacement().files.add(settings)
        note_earlier_run(replacement(), RULES.parent)
    return after_setting_aside()


def stamps():
    return stamps_in(on_disk())


@functools.cache
def derived_files():
    """Map each file that this run could derive from shards to the log of its job."""
    jobs = [(rule, {}) for rule in (rules.audit, rules.table_s1, rules.summary, rules.html_report)]
    jobs += [(getattr(rules, f"{kind}_figures"), {}) for kind in FIGURES]
    jobs += [(rules.paired_table, {"table": table}) for table in PPMA_GRID.titles]
    jobs += [(rules.own_table, {"table": table}) for table in config["tables"]]
    for study, grid in GRIDS.items():
        of_study = lambda kind: getattr(rules, f"{study}_{kind}")
        jobs += [(rules.gather, {"study": study}), (of_study("comparison"), {})]
        jobs += [(of_study("evidence"), {"erratum": name}) for name in errata_of(study)]
        for kind in ("table", "side_by_side"):
            jobs += [(of_study(kind), {"table": table}) for table in grid.titles]
    return {
        Path(str(output).format(**wildcards)): Path(str(rule.log[0]).format(**wildcards))
        for rule, wildcards in jobs
        for output in rule.output
    }


def hold_lock():
    """Lock while planning, since `onstart` is too late for that and a module has none."""
    # The options that delete outputs have no executor, and are not among the workflow's settings.
    deletes = any(word.startswith("--delete-") for word in sys.argv)
    is_dry = {"-n", "--dry-run", "--dryrun"} & set(sys.argv) if deletes else workflow.dryrun
    if workflow.is_main_process and (workflow.executor_plugin or deletes) and not is_dry:
        locks.hold(on_disk(), resuming=workflow.dag_settings.force_incomplete)
