# A cell with more than `chunk_size` replications is computed in chunks, by the same script.
#
# Its shard's job then finds every row among its inputs, and has only to join them.


use rule ppma_shard as chunk with:
    input:
        stamp=stamp_of(ppma_recipe),
    output:
        temp(chunk(PPMA_SHARD)),
    log:
        f"{RESULTS}/logs/chunks/{PPMA_SHARD}/from-{{start}}-to-{{stop}}.log",
    params:
        recipe=part_of(ppma_recipe),


use rule method_shard as method_chunk with:
    input:
        stamp=stamp_of(method_recipe),
    output:
        temp(chunk(METHOD_SHARD)),
    log:
        f"{RESULTS}/logs/chunks/{METHOD_SHARD}/from-{{start}}-to-{{stop}}.log",
    params:
        recipe=part_of(method_recipe),


use rule method_shard as lambda_free_method_chunk with:
    input:
        stamp=stamp_of(method_recipe),
    output:
        temp(chunk(LAMBDA_FREE_METHOD_SHARD)),
    log:
        f"{RESULTS}/logs/chunks/{LAMBDA_FREE_METHOD_SHARD}/from-{{start}}-to-{{stop}}.log",
    wildcard_constraints:
        method=one_of(WITHOUT_LAMBDA),
    params:
        recipe=part_of(method_recipe),


use rule audit_shard as audit_chunk with:
    input:
        stamp=stamp_of(audit_recipe),
    output:
        temp(chunk(AUDIT_SHARD)),
    log:
        f"{RESULTS}/logs/chunks/{AUDIT_SHARD}/from-{{start}}-to-{{stop}}.log",
    params:
        recipe=part_of(audit_recipe),


use rule ppl_shard as ppl_chunk with:
    input:
        stamp=stamp_of(ppl_recipe),
    output:
        temp(chunk(PPL_SHARD)),
    log:
        f"{RESULTS}/logs/chunks/{PPL_SHARD}/from-{{start}}-to-{{stop}}.log",
    params:
        recipe=part_of(ppl_recipe),
