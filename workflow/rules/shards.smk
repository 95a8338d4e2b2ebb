rule ppma_shard:
    """Compute a shard or, if its cell was split, join its chunks."""
    input:
        clock=clock,
        chunks=chunks_of,
    output:
        f"{RESULTS}/shards/{{shard}}.parquet",
    log:
        f"{RESULTS}/logs/shards/{{shard}}.log",
    wildcard_constraints:
        shard="(ppma|audit)/.+",
    conda:
        CONDA
    params:
        job=lambda wildcards: shard_job(wildcards).to_json(),
    shell:
        '"$NONIGNORABLE_PYTHON" -m nonignorable.studies.worker'
        " {params.job:q} {output:q} {input.chunks:q} 2>&1 | tee {log:q} >&2"


use rule ppma_shard as ppl_shard with:
    wildcard_constraints:
        shard="ppl/.+|growth-hormone",


use rule ppma_shard as chunk with:
    input:
        clock=clock,
        chunks=[],
    output:
        temp(chunk_file("{shard}", "{start}")),
    log:
        f"{RESULTS}/logs/chunks/{{shard}}/from-{{start}}.log",
    wildcard_constraints:
        shard=".+",
        start=r"\d+",
