# A cell with more than `chunk_size` replications is computed in chunks, by the same script.
#
# Its shard's job then finds every row among its inputs, and has only to join them.

FITTED_BY = {"ppl": MODELS, "model": config["ppl"]["own_models"]}

for rule_name, pattern, cell_of, kind in [
    ("chunk", PPMA_SHARD, CELLS.ppma, "ppma"),
    ("method_chunk", METHOD_SHARD, CELLS.method, "method"),
    ("lambda_free_method_chunk", LAMBDA_FREE_METHOD_SHARD, CELLS.method, "method"),
    ("audit_chunk", AUDIT_SHARD, CELLS.audit, "audit"),
    ("ppl_chunk", PPL_SHARD, CELLS.ppl, "ppl"),
    ("model_chunk", PPL_SHARD, CELLS.model, "model"),
    ("criterion_chunk", CRITERION_SHARD, CELLS.criterion, "criterion"),
]:

    rule:
        name:
            rule_name
        input:
            outdated=RUN.if_outdated(cell_of),
        output:
            temp(PLAN.chunk(pattern)),
        log:
            RESULTS / "logs/chunks" / pattern / "from-{start}-to-{stop}.log",
        wildcard_constraints:
            model=one_of(FITTED_BY.get(kind, PLAN.models)),
        params:
            cell=part_of(cell_of),
            kind=kind,
            quantile=quantile_of,
        script:
            "../scripts/simulate_{params.kind}.py"
