# truth × n × model. config/ppl-truths.yaml describes the truths and the priors.


rule ppl_shard:
    """Generate one setting's trials, and fit one model to each."""
    input:
        outdated=RUN.if_outdated(CELLS.ppl),
        chunks=CELLS.chunks(CELLS.ppl),
    output:
        PLAN.shard(PPL_SHARD),
    log:
        RESULTS / f"logs/shards/{PPL_SHARD}.log",
    wildcard_constraints:
        model=one_of(MODELS),
    params:
        cell=CELLS.ppl,
    script:
        "../scripts/simulate_ppl.py"


rule model_shard:
    """Generate the same trials, and fit one of the user's models to each."""
    input:
        outdated=RUN.if_outdated(CELLS.model),
        chunks=CELLS.chunks(CELLS.model),
    output:
        PLAN.shard(PPL_SHARD),
    log:
        RESULTS / f"logs/shards/{PPL_SHARD}.log",
    wildcard_constraints:
        model=one_of(config["ppl"]["own_models"]),
    params:
        cell=CELLS.model,
    script:
        "../scripts/simulate_model.py"


rule criterion_shard:
    """Repeat one model's fits, and compute one of the user's criteria from each."""
    input:
        outdated=RUN.if_outdated(CELLS.criterion),
        chunks=CELLS.chunks(CELLS.criterion),
    output:
        PLAN.shard(CRITERION_SHARD),
    log:
        RESULTS / f"logs/shards/{CRITERION_SHARD}.log",
    params:
        cell=CELLS.criterion,
    script:
        "../scripts/simulate_criterion.py"


rule growth_hormone_shard:
    """Fit the three models of Table S.2 to the growth hormone trial."""
    input:
        outdated=RUN.if_outdated(CELLS.growth_hormone),
        data=ancient(PLAN.example_data),
    output:
        PLAN.shard(EXAMPLE_SHARD),
    log:
        RESULTS / f"logs/shards/{EXAMPLE_SHARD}.log",
    params:
        cell=CELLS.growth_hormone,
    script:
        "../scripts/fit_growth_hormone.py"


rule table_s1:
    """Describe the growth hormone trial."""
    input:
        run=RUN.current_stamp,
        data=ancient(PLAN.example_data),
        published=published("growth-hormone"),
    output:
        **PLAN.table("ppl", "S.1"),
        compared_md=RESULTS / "comparison/ppl/S.1.md",
        compared_json=RESULTS / "comparison/ppl/S.1.json",
    log:
        RESULTS / "logs/tables/ppl/S.1.log",
    params:
        records=PLAN.has_records,
        seed=config["seed"],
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
        erratum=one_of(PLAN.errata["ppl"]),
    script:
        "../scripts/ppl_evidence.py"
