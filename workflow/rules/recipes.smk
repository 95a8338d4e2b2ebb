# A recipe is all that a shard's rows depend on. When it changes, the shard is made again.


@functools.cache
def simulation_code(script, *files):
    """A script and all that it imports, but for the code that only stores its rows."""
    storing = tuple((PACKAGE / name).resolve() for name in ("pipeline", "store"))
    return Sources.of(SCRIPTS / script, *files, without=storing)


@functools.cache
def checked_wildcard(text, spell, study, setting):
    """A value in a path must be one that the configuration allows, spelt in the one way."""
    (value,) = checked([text], schema_at(study, setting), f"{study}.{setting}")
    if spell(value) != text:
        raise WorkflowError(f"In a path, write {text} as {spell(value)}.")
    return value


def ppma_cell(pattern, wildcards, code, settings):
    """`settings` gives the rest of them, from the design's entry and n."""
    scenario, mechanism, lam = wildcards.scenario, wildcards.mechanism, wildcards.get("lambda_a")
    entry = CATALOGUE.get(design_name(scenario, mechanism))
    if entry is None:
        raise WorkflowError(f"Scenario {scenario} has no mechanism {mechanism}.")
    n = checked_wildcard(wildcards.n, str, "ppma", "sample_sizes")
    if lam is not None:
        checked_wildcard(lam, lambda_label, "ppma", "lambdas")
    return Recipe(
        name=pattern.format(**wildcards),
        cell={"scenario": scenario, "mechanism": mechanism, "n": wildcards.n, "lambda_a": lam},
        seed=SEED,
        settings={
            "design": asdict(entry.design),
            "own_scenario": scenario in PPMA["scenarios"],
            "scenario_source": Sources.of(*SCENARIO_FILES.get(scenario, [])).digest,
            **settings(entry, n),
        },
        source=code.digest,
        stop=REPLICATIONS["ppma"],
    )


def ppma_code(wildcards):
    return simulation_code("simulate_ppma.py", *SCENARIO_FILES.get(wildcards.scenario, []))


def ppma_recipe(wildcards):
    effort = lambda entry, n: {"effort": asdict(entry.effort(n, PPMA))}
    return ppma_cell(PPMA_SHARD, wildcards, ppma_code(wildcards), effort)


def method_code(wildcards):
    files = [METHOD_FILES[wildcards.method], *SCENARIO_FILES.get(wildcards.scenario, [])]
    return simulation_code("simulate_method.py", *files)


def method_recipe(wildcards):
    pattern = METHOD_SHARD if wildcards.method in WITH_LAMBDA else LAMBDA_FREE_METHOD_SHARD
    own = {"name": wildcards.method, **PPMA["methods"][wildcards.method]}
    return ppma_cell(pattern, wildcards, method_code(wildcards), lambda *_: {"method": own})


def audit_recipe(wildcards):
    return ppma_cell(AUDIT_SHARD, wildcards, simulation_code("simulate_audit.py"), lambda *_: {})


def ppl_recipe(wildcards):
    checked_wildcard(wildcards.n, str, "ppl", "sample_sizes")
    return Recipe(
        name=PPL_SHARD.format(**wildcards),
        cell={"truth": wildcards.truth, "n": wildcards.n, "model": wildcards.model},
        seed=SEED,
        settings={
            "arms": ALL_TRUTHS[wildcards.truth],
            "priors": PPL_SCIENCE["priors"]["simulation"],
            "draws": PPL["draws"],
            "artefact": ppl_design.artefact_of(wildcards, PPL_SCIENCE["artefacts"]),
        },
        source=simulation_code("simulate_ppl.py").digest,
        stop=REPLICATIONS["ppl"],
    )


def example_recipe(wildcards):
    return Recipe(
        name=EXAMPLE_SHARD,
        cell={},
        seed=SEED,
        settings={
            "records": RECORDS is not None,
            "priors": PPL_SCIENCE["priors"]["growth_hormone"],
            "draws": PPL["draws"],
        },
        source=simulation_code("fit_growth_hormone.py", EXAMPLE_DATA).digest,
        stop=PPL["growth_hormone"]["fits"],
    )
