# A cell with more than `chunk_size` replications is computed in chunks, by the same script.
#
# Its shard's job then finds every row among its inputs, and has only to join them.

FITTED_BY = {"ppl": ppl_design.MODELS, "model": PPL["own_models"]}

for rule_name, pattern, cell_of, kind in [
    ("chunk", PPMA_SHARD, ppma_cell, "ppma"),
    ("method_chunk", METHOD_SHARD, method_cell, "method"),
    ("lambda_free_method_chunk", LAMBDA_FREE_METHOD_SHARD, method_cell, "method"),
    ("audit_chunk", AUDIT_SHARD, audit_cell, "audit"),
    ("ppl_chunk", PPL_SHARD, ppl_cell, "ppl"),
    ("model_chunk", PPL_SHARD, model_cell, "model"),
    ("criterion_chunk", CRITERION_SHARD, criterion_cell, "criterion"),
]:

    rule:
        name:
            rule_name
        input:
            outdated=if_outdated(cell_of),
        output:
            temp(chunk(pattern)),
        log:
            RESULTS / "logs/chunks" / pattern / "from-{start}-to-{stop}.log",
        wildcard_constraints:
            model=one_of(FITTED_BY.get(kind, ALL_MODELS)),
        params:
            cell=part_of(cell_of),
            kind=kind,
            quantile=quantile_of,
        script:
            "../scripts/simulate_{params.kind}.py"
