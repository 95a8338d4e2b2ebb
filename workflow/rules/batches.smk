# Where several shards are due on the same data sets, one job starts Python and draws them once.
#
# Each rule here is tried before the shard's own, in ppma.smk. Where it does not apply, its input is
# a file that never exists, and so Snakemake goes on to that one.


rule ppma_batch:
    """Do the work of ppma_shard for every λ of one design and n."""
    input:
        RUN.every_lambda,
    output:
        [PLAN.shard(f"{BATCH}/lambda-{lam}") for lam in PLAN.ppma.lambdas],
    log:
        RESULTS / f"logs/shards/{BATCH}/lambdas.log",
    params:
        cells=RUN.due_lambdas,
    script:
        "../scripts/simulate_ppma.py"


rule method_batch:
    """Fit several of the user's methods. They write elsewhere, so that no failure loses another's."""
    input:
        RUN.before_methods,
    output:
        temp(directory(RUN.staging)),
    log:
        RESULTS / f"logs/shards/{BATCH}/methods.log",
    params:
        cells=RUN.due_methods,
        quantile=quantile_of,
    script:
        "../scripts/simulate_methods.py"


rule batched_shard:
    """Put one of those shards in its place. If its method failed, so does this job."""
    input:
        RUN.batch_of,
    output:
        PLAN.shard(f"{BATCH}/{{fit}}"),
    log:
        RESULTS / f"logs/shards/{BATCH}/{{fit}}.log",
    wildcard_constraints:
        fit=r"(lambda-[^/]+\.)?method-[^/]+",
    shell:
        "cp {input:q}/{wildcards.fit:q}.log {log:q}; "
        "cp {input:q}/{wildcards.fit:q}.parquet {output:q}.partial; "
        "mv {output:q}.partial {output:q}"


ruleorder: ppma_batch > ppma_shard
ruleorder: batched_shard > method_shard
ruleorder: batched_shard > lambda_free_method_shard
