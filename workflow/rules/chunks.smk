# A cell with more than `chunk_size` replications is computed in chunks, by the same script.
#
# Its shard's job then finds every row among its inputs, and has only to join them.


use rule ppma_shard as chunk with:
    input:
        outdated=if_outdated(ppma_cell),
    output:
        temp(chunk(PPMA_SHARD)),
    log:
        RESULTS / f"logs/chunks/{PPMA_SHARD}/from-{{start}}-to-{{stop}}.log",
    params:
        cell=part_of(ppma_cell),


use rule method_shard as method_chunk with:
    input:
        outdated=if_outdated(method_cell),
    output:
        temp(chunk(METHOD_SHARD)),
    log:
        RESULTS / f"logs/chunks/{METHOD_SHARD}/from-{{start}}-to-{{stop}}.log",
    params:
        cell=part_of(method_cell),


use rule method_shard as lambda_free_method_chunk with:
    input:
        outdated=if_outdated(method_cell),
    output:
        temp(chunk(LAMBDA_FREE_METHOD_SHARD)),
    log:
        RESULTS / f"logs/chunks/{LAMBDA_FREE_METHOD_SHARD}/from-{{start}}-to-{{stop}}.log",
    wildcard_constraints:
        method=one_of(GRID.without_lambda),
    params:
        cell=part_of(method_cell),


use rule audit_shard as audit_chunk with:
    input:
        outdated=if_outdated(audit_cell),
    output:
        temp(chunk(AUDIT_SHARD)),
    log:
        RESULTS / f"logs/chunks/{AUDIT_SHARD}/from-{{start}}-to-{{stop}}.log",
    params:
        cell=part_of(audit_cell),


use rule ppl_shard as ppl_chunk with:
    input:
        outdated=if_outdated(ppl_cell),
    output:
        temp(chunk(PPL_SHARD)),
    log:
        RESULTS / f"logs/chunks/{PPL_SHARD}/from-{{start}}-to-{{stop}}.log",
    params:
        cell=part_of(ppl_cell),
