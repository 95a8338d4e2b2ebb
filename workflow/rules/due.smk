# Which shards are due together on the same data sets. batches.smk has the rules that make them.

BATCH = str(Path(PPMA_SHARD).parent)
STAGING = tempfile.TemporaryDirectory(prefix="nonignorable-")
NEVER = f"{STAGING.name}/none"


@functools.cache
def has_batches():
    """Say whether batches would keep all of this machine's cores busy, and no option names a rule."""
    is_local = workflow.is_main_process and workflow.executor_plugin and workflow.local_exec
    is_plain = not (workflow.dag_settings.until or workflow.dag_settings.omit_from)
    is_whole = REPLICATIONS["ppma"] <= config["chunk_size"]
    batches = {Path(name).parent for name in PPMA_GRID.shards}
    return is_local and is_plain and is_whole and len(batches) >= 4 * workflow.cores


@functools.cache
def due_in(cell_of, scenario, mechanism, n):
    """List the cells of one kind whose shards are missing or outdated on these data sets.

    A shard that was asked for by its path is made alone.
    """
    keys = [{"lambda_a": lam} for lam in PPMA_GRID.lambdas]
    if cell_of is method_cell:
        keys = [key | {"method": name} for name in PPMA_GRID.with_lambda for key in keys]
        keys += [{"method": name} for name in PPMA_GRID.without_lambda]
    shared = {"scenario": scenario, "mechanism": mechanism, "n": n}
    cells = [cell_of(Wildcards(fromdict=shared | key)) for key in keys] if has_batches() else []
    paths = {str(on_disk("shards", f"{cell.recipe.name}.parquet")) for cell in cells}
    if paths & set(workflow.dag.targetfiles):
        return []
    return [cell for cell in cells if replacement().is_due(cell.recipe)]


def due(cell_of):
    return lambda wildcards: due_in(cell_of, wildcards.scenario, wildcards.mechanism, wildcards.n)


def if_any_outdated(cells):
    return list({path for cell in cells for path in if_outdated(lambda _: cell)(None)})


def every_lambda(wildcards):
    """Apply only where all λ are due, since Snakemake deletes a job's outputs before it starts."""
    cells = due(ppma_cell)(wildcards)
    applies = (
        len(cells) == len(PPMA_GRID.lambdas) > 1
        and not cells[0].recipe.function_files
        and set(cells[0].recipe.settings["methods"]) - set(ppma_design.LAMBDA_FREE)
        and int(wildcards.n) * REPLICATIONS["ppma"] <= MOST_SHARED_ROWS
    )
    return if_any_outdated(cells) if applies else NEVER


def batch_of(wildcards):
    names = [Path(cell.recipe.name).name for cell in due(method_cell)(wildcards)]
    applies = wildcards.fit in names and len(names) > 1
    return f"{STAGING.name}/{BATCH.format(**wildcards)}" if applies else NEVER
