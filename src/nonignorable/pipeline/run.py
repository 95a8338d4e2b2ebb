"""One run of Snakemake: what it finds out of date, which shards it batches, and how it ends.

A shard's header says what made it. All that is derived from shards shares one stamp, a file named
after a digest of the settings, code and published numbers. Its sources are `ancient` as inputs, so
that their dates do not matter.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from snakemake.io import ancient
from snakemake.iocontainers import Wildcards

from nonignorable.errors import InputError
from nonignorable.locations import WORKFLOW
from nonignorable.pipeline.config import check_own_numbers, checked_config, own_functions
from nonignorable.pipeline.own_files import copies_of, record_run
from nonignorable.pipeline.plan import Plan
from nonignorable.pipeline.progress import show_only_progress
from nonignorable.pipeline.recipes import CellOf, Cells, refusing
from nonignorable.pipeline.stamps import (
    all_sources,
    has_changed_files,
    hold,
    note_earlier_run,
    stamp_of,
)
from nonignorable.pipeline.superseded import DISTURBED, Cell, Replacement, stamps_in
from nonignorable.pipeline.yaml_files import Config, load_yaml, to_yaml
from nonignorable.store.recipe import shard_path
from nonignorable.studies.factors import MOST_SHARED_ROWS
from nonignorable.studies.ppma.design import LAMBDA_FREE
from nonignorable.studies.ppma.grid import PPMA_SHARD

#: The folder of the shards that share their data sets.
BATCH = str(Path(PPMA_SHARD).parent)


class Run:
    """The input functions and hooks that depend on the results folder or on Snakemake's state."""

    @refusing()
    def __init__(self, workflow: Any, rules: Any, config: Config) -> None:
        """Check the configuration and complete it in place. The arguments are Snakemake's."""
        self._workflow, self._rules, self._started = workflow, rules, time.time()
        # A module that comes from a URL has no folder, so the installed package's copy serves.
        folder = Path(str(workflow.current_basedir))
        self._folder = folder if folder.is_dir() else WORKFLOW
        # Snakemake's own reading may have dropped or changed a setting.
        for file in workflow.configfiles:
            load_yaml(Path(file))
        settings = checked_config(config)
        config.clear()
        config.update(settings)
        self.plan = plan = Plan(settings)
        self.cells = Cells(plan, self._folder / "scripts", self.on_disk)
        self._sources, self.copies = all_sources(settings, self._folder), copies_of(settings)
        if workflow.is_main_process:
            check_own_numbers(settings, plan.grids)
        self.stamp = stamp_of(settings, plan.grids, self._sources)
        self.set_aside = plan.results / "stamps/set-aside"
        self._private = tempfile.TemporaryDirectory(prefix="nonignorable-")
        #: Where a batch leaves its shards.
        self.staging = f"{self._private.name}/{BATCH}"
        #: Snakemake leaves a finished job alone unless something upstream of it has a newer input.
        #: This file is dated in the future until set_aside has seen it.
        self.trigger = Path(self._private.name, "trigger")
        self.trigger.touch()
        os.utime(self.trigger, (2**31 - 1,) * 2)
        self._due = cache(self._due_in)

    def on_disk(self, *parts: str | Path) -> Path:
        """Give a path under the results for Python code, with any prefix that a module adds."""
        return Path(self._rules.html_report.output[0]).parent.joinpath(*parts)

    # What is out of date

    @cached_property
    def replacement(self) -> Replacement:
        return Replacement(self.on_disk())

    def if_outdated(self, cell_of: CellOf) -> Callable[[Any], list[Path]]:
        """Make the input function by which an outdated shard is set aside and made again."""
        # On a cluster's node, the main process has done all this.
        is_main = self._workflow.is_main_process
        return lambda wildcards: self._before([cell_of(wildcards)]) if is_main else []

    @refusing()
    def current_stamp(self, wildcards: Any) -> Any:
        self._hold_lock()
        path = self.plan.results / self.stamp
        return path if self.needs_new_stamp else ancient(path)

    @cached_property
    def needs_new_stamp(self) -> bool:
        """Say whether the folder has anything derived that these settings and code did not make.

        A second stamp means that another run's results were copied over these. An output without
        its job's log is a user's own file.
        """
        results, plan = self.on_disk(), self.plan
        return self._workflow.is_main_process and bool(
            stamps_in(results) != [results / self.stamp]
            or not (results / "settings.yaml").exists()
            or any(path.exists() and not log.exists() for path, log in self.derived.items())
            or (own_functions(plan.settings) and has_changed_files(results, plan.grids))
        )

    @refusing()
    def earlier_run(self, wildcards: Any) -> list[Path]:
        """Have the earlier run's files set aside, and any others that this run could overwrite."""
        results, files, stamps = self.on_disk(), self.replacement.files, stamps_in(self.on_disk())
        listed = [Path(line) for stamp in stamps for line in stamp.read_text("utf-8").splitlines()]
        inside = [results / p for p in listed if not p.is_absolute() and ".." not in p.parts]
        files.update(stamps, inside, self.derived, self.derived.values())
        copies = (results / name for name in self.copies)
        files.update(copy for copy in copies if copy.resolve() not in self.copies.values())
        # `show` records the settings before any run has begun.
        recorded = results / "settings.yaml"
        if recorded.exists() and recorded.read_bytes() != to_yaml(self.plan.settings).encode():
            files.add(recorded)
            note_earlier_run(self.replacement, self._folder)
        return self._after_setting_aside()

    @cached_property
    def derived(self) -> dict[Path, Path]:
        """Map each file that this run could derive from shards to the log of its job."""
        plan = self.plan
        jobs: list[tuple[str, dict[str, str]]] = [
            *((name, {}) for name in ("audit", "table_s1", "summary", "html_report")),
            *((f"{kind}_figures", {}) for kind in plan.figures),
            *(("paired_table", {"table": table}) for table in plan.ppma.titles),
            *(("own_table", {"table": table}) for table in plan.settings["tables"]),
        ]
        for study, grid in plan.grids.items():
            jobs += [("gather", {"study": study}), (f"{study}_comparison", {})]
            jobs += [(f"{study}_evidence", {"erratum": name}) for name in plan.errata[study]]
            for kind in ("table", "side_by_side"):
                jobs += [(f"{study}_{kind}", {"table": table}) for table in grid.titles]
        return {
            Path(str(output).format(**wildcards)): Path(str(rule.log[0]).format(**wildcards))
            for name, wildcards in jobs
            for rule in [getattr(self._rules, name)]
            for output in rule.output
        }

    def audit_if_run(self, wildcards: Any) -> list[Any]:
        audit = self._rules.audit
        return (
            [audit.output.json] if any(Path(path).exists() for path in audit.input.shards) else []
        )

    @refusing()
    def _before(self, cells: list[Cell]) -> list[Path]:
        """Give the input that sets these cells' shards aside, if any of them needs it."""
        dag, is_needed = self._workflow.dag, False
        for cell in cells:
            self._hold_lock()
            path = self._shard_of(cell)
            forced = path in dag.forcefiles or any(r.is_producer(path) for r in dag.forcerules)
            is_all = self._workflow.dag_settings.forceall
            is_needed |= self.replacement.add_shard(cell.recipe, forced, is_all)
        return self._after_setting_aside() if is_needed else []

    def _after_setting_aside(self) -> list[Path]:
        if self._workflow.touch:
            raise InputError("--touch cannot make results of other settings or code current.")
        return [self.set_aside]

    def _shard_of(self, cell: Cell) -> str:
        return str(shard_path(self.on_disk(), cell.recipe.name))

    def _hold_lock(self) -> None:
        """Lock while planning, since `onstart` is too late for that and a module has none."""
        workflow = self._workflow
        # The options that delete outputs have no executor, and are not among Snakemake's settings.
        deletes = any(word.startswith("--delete-") for word in sys.argv)
        is_dry = {"-n", "--dry-run", "--dryrun"} & set(sys.argv) if deletes else workflow.dryrun
        if workflow.is_main_process and (workflow.executor_plugin or deletes) and not is_dry:
            hold(self.on_disk(), resuming=workflow.dag_settings.force_incomplete)

    # Batches. Where one does not apply, its input is a file that never exists.

    def due_lambdas(self, wildcards: Any) -> list[Cell]:
        return self._due(self.cells.ppma, wildcards.scenario, wildcards.mechanism, wildcards.n)

    def due_methods(self, wildcards: Any) -> list[Cell]:
        return self._due(self.cells.method, wildcards.scenario, wildcards.mechanism, wildcards.n)

    def every_lambda(self, wildcards: Any) -> list[Path] | str:
        """Apply only where all λ are due, since Snakemake deletes a job's outputs as it starts."""
        cells = self.due_lambdas(wildcards)
        applies = (
            len(cells) == len(self.plan.ppma.lambdas) > 1
            and not cells[0].recipe.function_files
            and set(cells[0].recipe.settings["methods"]) - set(LAMBDA_FREE)
            and int(wildcards.n) * self.plan.replications["ppma"] <= MOST_SHARED_ROWS
        )
        return self._before(cells) if applies else f"{self._private.name}/none"

    def before_methods(self, wildcards: Any) -> list[Path]:
        return self._before(self.due_methods(wildcards))

    def batch_of(self, wildcards: Any) -> str:
        names = [Path(cell.recipe.name).name for cell in self.due_methods(wildcards)]
        applies = wildcards.fit in names and len(names) > 1
        return self.staging.format(**wildcards) if applies else f"{self._private.name}/none"

    @cached_property
    def _has_batches(self) -> bool:
        """Say whether batches would keep all the cores busy, and no option names a rule."""
        workflow, plan = self._workflow, self.plan
        is_local = workflow.is_main_process and workflow.executor_plugin and workflow.local_exec
        is_plain = not (workflow.dag_settings.until or workflow.dag_settings.omit_from)
        is_whole = plan.replications["ppma"] <= plan.settings["chunk_size"]
        batches = {Path(name).parent for name in plan.ppma.shards}
        return is_local and is_plain and is_whole and len(batches) >= 4 * workflow.cores

    def _due_in(self, cell_of: CellOf, scenario: str, mechanism: str, n: str) -> list[Cell]:
        """List the cells of one kind whose shards are missing or outdated on these data sets."""
        grid, shared = self.plan.ppma, {"scenario": scenario, "mechanism": mechanism, "n": n}
        keys = [{"lambda_a": lam} for lam in grid.lambdas]
        if cell_of == self.cells.method:
            keys = [key | {"method": name} for name in grid.with_lambda for key in keys]
            keys += [{"method": name} for name in grid.without_lambda]
        cells = [cell_of(Wildcards(fromdict=shared | key)) for key in keys if self._has_batches]
        # A shard that was asked for by its path is made alone.
        if set(map(self._shard_of, cells)) & set(self._workflow.dag.targetfiles):
            return []
        return [cell for cell in cells if self.replacement.is_due(cell.recipe)]

    # Hooks

    def start(self, logger: Any) -> None:
        drop_default_rate_limit(self._workflow)
        output = self._workflow.output_settings
        is_brief = sys.stderr.isatty() or "NONIGNORABLE_BRIEF" in os.environ
        if is_brief and not (output.verbose or output.quiet):
            show_only_progress(logger, len(self._workflow.dag))

    @refusing()
    def verify(self) -> None:
        """Fail if code or shards changed during the run, and keep the tables out of date."""
        try:
            self._sources.verify()
            self.replacement.verify()
        except InputError:
            if stamps_in(self.on_disk()):
                self.on_disk(DISTURBED).touch()
            raise

    def finish(self) -> None:
        """Print the opening lines of this run's summary or, without one, of each study's."""
        self.verify()
        # A run that made only shards has its settings recorded, so that `show` takes them.
        if self.on_disk("shards").exists() and not self.on_disk("settings.yaml").exists():
            record_run(self.on_disk(), self.plan.settings, self.copies)
        files = [self.on_disk("comparison", f"{name}.md") for name in ("summary", *self.plan.grids)]
        fresh = [file for file in files if file.exists() and file.stat().st_mtime > self._started]
        for file in files[:1] if files[0] in fresh else fresh:
            print(file.read_text(encoding="utf-8").split("\n##")[0].partition("\n")[2])


def drop_default_rate_limit(workflow: Any) -> None:
    """Remove the default limit on the rate of local jobs, which no option can.

    Under it, Snakemake 9 wakes once a second for every job that has ever finished. That would cost
    as much as the simulations.
    """
    limiter = workflow.scheduler.job_rate_limiter
    if workflow.local_exec and limiter and (limiter.max_jobs, limiter.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None
