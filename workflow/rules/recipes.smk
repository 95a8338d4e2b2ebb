# A recipe is all that a shard's rows depend on: its seed, replications, settings and code.


@functools.cache
def simulation_code(script, *files):
    """Trace a script's imports, so that an edit to a layout or to storage reruns no simulation."""
    storing = tuple((PACKAGE / name).resolve() for name in ("pipeline", "store"))
    return Sources.of(SCRIPTS / script, *files, without=storing)


def functions_of(entry, *others):
    """List the file and name of an entry's function and of `others`, and what it `depends` on."""
    if not isinstance(entry, dict):
        return []
    names = [entry["function"], *(name for name in others if isinstance(name, str))]
    return [*((Path(entry["file"]), name) for name in names), *map(Path, entry.get("depends", []))]


@functools.cache
def digest_of_code(*functions):
    return Sources.of(*functions).digest


@functools.cache
def checked_wildcard(text, spell, study, setting):
    """Refuse a value in a path unless the configuration allows it, and it is spelt as usual."""
    (value,) = checked([text], schema_at(study, setting), f"{study}.{setting}")
    if spell(value) != text:
        raise InputError(f"In a path, write {text} as {spell(value)}.")
    return value


def cell_with(sources, **recipe):
    return Cell(Recipe(**recipe, seed=SEED, source=sources.digest), sources, on_disk())


@refusing()
def cell_of_design(pattern, wildcards, code, settings):
    """Describe a cell of the first study.

    `code` is the script and any user's file. `settings` is a function of the design and n.
    """
    mechanism, lam = wildcards.mechanism, wildcards.get("lambda_a")
    entry = PPMA_GRID.variants.get((wildcards.scenario, mechanism))
    if entry is None:
        raise InputError(f"The settings have no {wildcards.scenario} with mechanism {mechanism}.")
    scenario = entry.design.scenario
    n = checked_wildcard(wildcards.n, str, "ppma", "sample_sizes")
    if lam is not None:
        checked_wildcard(lam, lambda_label, "ppma", "lambdas")
    files = functions_of(entry.design.code, entry.design.true_mean)
    return cell_with(
        simulation_code(*code, *files),
        name=pattern.format(**wildcards),
        cell={"scenario": scenario, "mechanism": mechanism, "n": wildcards.n, "lambda_a": lam},
        settings={
            "design": asdict(entry.design),
            "own_scenario": scenario in PPMA["scenarios"],
            "scenario_source": digest_of_code(*files),
            **settings(entry, n),
        },
        stop=REPLICATIONS["ppma"],
    )


def ppma_cell(wildcards):
    def settings(entry, n):
        if not (methods := PPMA_GRID.methods_of(entry.design)):
            raise InputError(f"ppma.builtin leaves no method to run on {entry.design.name}.")
        return {"effort": asdict(entry.effort(n, PPMA)), "methods": methods}

    return cell_of_design(PPMA_SHARD, wildcards, ["simulate_ppma.py"], settings)


def method_cell(wildcards):
    name = wildcards.method
    pattern = METHOD_SHARD if name in PPMA_GRID.with_lambda else LAMBDA_FREE_METHOD_SHARD
    own = {"method": {"name": name, **PPMA["methods"][name]}}
    code = ["simulate_method.py", *functions_of(own["method"])]
    return cell_of_design(pattern, wildcards, code, lambda *_: own)


def quantile_of(wildcards):
    return t_quantile(int(wildcards.n) - 1)


def audit_cell(wildcards):
    return cell_of_design(AUDIT_SHARD, wildcards, ["simulate_audit.py"], lambda *_: {})


@refusing()
def cell_of_trials(pattern, wildcards, code, **settings):
    """Describe a cell of the second study. `code` is the script and any criterion's function."""
    checked_wildcard(wildcards.n, str, "ppl", "sample_sizes")
    (name, truth), model = PPL_GRID.variants[wildcards.truth], PPL["own_models"].get(
        wildcards.model
    )
    is_papers = wildcards.truth in ppl_design.PAPER_TRUTHS
    priors = PPL_GRID.science["priors"]["simulation"] if is_papers else None
    fitted = {"model": model} if model else {"priors": priors}
    files = [*functions_of(truth), *functions_of(model)]
    fitted |= {"own_source": digest_of_code(*files)} if files else {}
    return cell_with(
        simulation_code(*code, *files),
        name=pattern.format(**wildcards),
        cell={"truth": name, "n": wildcards.n, "model": wildcards.model},
        settings={"arms": truth, **fitted, "draws": PPL["draws"], **settings},
        stop=REPLICATIONS["ppl"],
    )


def ppl_cell(wildcards):
    artefact = ppl_design.artefact_of(wildcards, PPL_GRID.science["artefacts"])
    return cell_of_trials(PPL_SHARD, wildcards, ["simulate_ppl.py"], artefact=artefact)


def model_cell(wildcards):
    return cell_of_trials(PPL_SHARD, wildcards, ["simulate_model.py"])


def criterion_cell(wildcards):
    own = {"name": wildcards.criterion, **PPL_GRID.criteria[wildcards.criterion]}
    code = ["simulate_criterion.py", *functions_of(own)]
    return cell_of_trials(CRITERION_SHARD, wildcards, code, criterion=own)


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
