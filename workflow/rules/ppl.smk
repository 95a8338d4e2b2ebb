# truth × n × model. config/ppl-truths.yaml describes the truths and the priors.


rule ppl_shard:
    """Generate one setting's trials, and fit one model to each."""
    input:
        outdated=if_outdated(ppl_cell),
        chunks=chunks_of(ppl_cell),
    output:
        shard(PPL_SHARD),
    log:
        RESULTS / f"logs/shards/{PPL_SHARD}.log",
    wildcard_constraints:
        model=one_of(ppl_design.MODELS),
    params:
        cell=ppl_cell,
    script:
        "../scripts/simulate_ppl.py"


rule model_shard:
    """Generate the same trials, and fit one of the user's models to each."""
    input:
        outdated=if_outdated(model_cell),
        chunks=chunks_of(model_cell),
    output:
        shard(PPL_SHARD),
    log:
        RESULTS / f"logs/shards/{PPL_SHARD}.log",
    wildcard_constraints:
        model=one_of(PPL["own_models"]),
    params:
        cell=model_cell,
    script:
        "../scripts/simulate_model.py"


rule criterion_shard:
    """Repeat one model's fits, and compute one of the user's criteria from each."""
    input:
        outdated=if_outdated(criterion_cell),
        chunks=chunks_of(criterion_cell),
    output:
        shard(CRITERION_SHARD),
    log:
        RESULTS / f"logs/shards/{CRITERION_SHARD}.log",
    params:
        cell=criterion_cell,
    script:
        "../scripts/simulate_criterion.py"


rule growth_hormone_shard:
    """Fit the three models of Table S.2 to the growth hormone trial."""
    input:
        outdated=if_outdated(example_cell),
        data=ancient(EXAMPLE_DATA),
    output:
        shard(EXAMPLE_SHARD),
    log:
        RESULTS / f"logs/shards/{EXAMPLE_SHARD}.log",
    params:
        cell=example_cell,
    script:
        "../scripts/fit_growth_hormone.py"


rule table_s1:
    """Describe the growth hormone trial."""
    input:
        run=run_stamp,
        data=ancient(EXAMPLE_DATA),
        published=published("growth-hormone"),
    output:
        **table_formats("ppl", "S.1"),
        compared_md=RESULTS / "comparison/ppl/S.1.md",
        compared_json=RESULTS / "comparison/ppl/S.1.json",
    log:
        RESULTS / "logs/tables/ppl/S.1.log",
    params:
        records=RECORDS is not None,
        seed=SEED,
    script:
        "../scripts/table_s1.py"


rule ppl_evidence:
    """Select the comparison's rows that bear on one of the errata in resources/errata.yaml."""
    input:
        comparison=RESULTS / "comparison/ppl.csv",
    output:
        RESULTS / "errata/{erratum}.csv",
    log:
        RESULTS / "logs/errata/{erratum}.log",
    wildcard_constraints:
        erratum=one_of(errata_of("ppl")),
    script:
        "../scripts/ppl_evidence.py"
