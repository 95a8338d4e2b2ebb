# A recipe is all that a shard's rows depend on: its seed, replications, settings and code.


@functools.cache
def simulation_code(script, *files):
    """Trace a script's imports, so that an edit to a layout or to storage reruns no simulation."""
    storing = tuple((PACKAGE / name).resolve() for name in ("pipeline", "store"))
    return Sources.of(SCRIPTS / script, *files, without=storing)


@functools.cache
def checked_wildcard(text, spell, study, setting):
    """A value in a path must be one that the configuration allows, spelt in the one way."""
    (value,) = checked([text], schema_at(study, setting), f"{study}.{setting}")
    if spell(value) != text:
        raise WorkflowError(f"In a path, write {text} as {spell(value)}.")
    return value


def cell_with(sources, **recipe):
    return Cell(Recipe(**recipe, seed=SEED, source=sources.digest), sources, on_disk())


def cell_of_design(pattern, wildcards, code, settings):
    """`code` is the script and any user's file. `settings` is a function of the design and n."""
    scenario, mechanism, lam = wildcards.scenario, wildcards.mechanism, wildcards.get("lambda_a")
    entry = PPMA_GRID.catalogue.get(design_name(scenario, mechanism))
    if entry is None:
        raise WorkflowError(f"Scenario {scenario} has no mechanism {mechanism}.")
    n = checked_wildcard(wildcards.n, str, "ppma", "sample_sizes")
    if lam is not None:
        checked_wildcard(lam, lambda_label, "ppma", "lambdas")
    files = [Path(entry.design.code["file"])] if entry.design.code else []
    return cell_with(
        simulation_code(*code, *files),
        name=pattern.format(**wildcards),
        cell={"scenario": scenario, "mechanism": mechanism, "n": wildcards.n, "lambda_a": lam},
        settings={
            "design": asdict(entry.design),
            "own_scenario": scenario in PPMA["scenarios"],
            "scenario_source": Sources.of(*files).digest,
            **settings(entry, n),
        },
        stop=REPLICATIONS["ppma"],
    )


def ppma_cell(wildcards):
    effort = lambda entry, n: {"effort": asdict(entry.effort(n, PPMA))}
    return cell_of_design(PPMA_SHARD, wildcards, ["simulate_ppma.py"], effort)


def method_cell(wildcards):
    name = wildcards.method
    pattern = METHOD_SHARD if name in PPMA_GRID.with_lambda else LAMBDA_FREE_METHOD_SHARD
    own = {"method": {"name": name, **PPMA["methods"][name]}}
    code = ["simulate_method.py", Path(own["method"]["file"])]
    return cell_of_design(pattern, wildcards, code, lambda *_: own)


def audit_cell(wildcards):
    return cell_of_design(AUDIT_SHARD, wildcards, ["simulate_audit.py"], lambda *_: {})


def ppl_cell(wildcards):
    checked_wildcard(wildcards.n, str, "ppl", "sample_sizes")
    return cell_with(
        simulation_code("simulate_ppl.py"),
        name=PPL_SHARD.format(**wildcards),
        cell={"truth": wildcards.truth, "n": wildcards.n, "model": wildcards.model},
        settings={
            "arms": PPL_GRID.truths[wildcards.truth],
            "priors": PPL_GRID.science["priors"]["simulation"],
            "draws": PPL["draws"],
            "artefact": ppl_design.artefact_of(wildcards, PPL_GRID.science["artefacts"]),
        },
        stop=REPLICATIONS["ppl"],
    )


def example_cell(wildcards):
    return cell_with(
        simulation_code("fit_growth_hormone.py", EXAMPLE_DATA),
        name=EXAMPLE_SHARD,
        cell={},
        settings={
            "records": RECORDS is not None,
            "priors": PPL_GRID.science["priors"]["growth_hormone"],
            "draws": PPL["draws"],
        },
        stop=PPL["growth_hormone"]["fits"],
    )


def part_of(cell_of):
    def part(wildcards):
        cell, start, stop = cell_of(wildcards), int(wildcards.start), int(wildcards.stop)
        return replace(cell, recipe=replace(cell.recipe, start=start, stop=stop))

    return part
