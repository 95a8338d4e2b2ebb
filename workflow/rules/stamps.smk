# What is out of date.
#
# A stamp is a file whose name is a digest of all that some outputs depend on. It is an input of
# those outputs' jobs, so when the digest changes, the stamp is missing and has to be made first.
# Making it removes the outputs that belong to the old stamp, so results can be moved or copied.
#
# Source files and data are in the digests, and are marked `ancient` so that their dates do not
# matter. Three params serve every script's `job`, `make_shard` and `input_shards`: `sources`, which
# must not be edited during the run; `superseded`, where rows may be reused; and `stamps`, against
# which a shard is checked when it is read.


rule begin_run:
    """One stamp for all that is derived from shards: a change to any setting, any code or any
    published number deletes the old tables, comparison and report."""
    input:
        lambda wildcards: trigger(RUN_STAMP),
    output:
        stamp=f"{RESULTS}/stamps/{RUN_STAMP}",
        settings=update(f"{RESULTS}/settings.yaml"),
    log:
        f"{RESULTS}/logs/begin-run.log",
    priority: 2
    localrule: True
    params:
        sources=ALL_SOURCES,
        derived=derived_files,
    script:
        "../scripts/begin_run.py"


rule stamp:
    """One stamp for each shard, named after its recipe (recipes.smk): the seed, replications,
    settings and code behind its rows. The old shard is kept, and lends any rows that still hold."""
    input:
        lambda wildcards: trigger(f"{wildcards.shard}/{wildcards.digest}"),
    output:
        f"{RESULTS}/stamps/{{shard}}/{{digest}}",
    log:
        f"{RESULTS}/logs/stamps/{{shard}}/{{digest}}.log",
    wildcard_constraints:
        shard=f"(ppma|ppl|audit)/.+|{EXAMPLE_SHARD}",
        digest="[0-9a-f]+",
    priority: 1
    localrule: True
    params:
        results=lambda wildcards, output: on_disk(),
        kept=lambda wildcards, output: on_disk(
            "superseded", time.strftime("%Y-%m-%dT%H%M%SZ", time.gmtime(STARTED))
        ),
    shell:
        """
        touch -t 200001010000 {input:q}
        rm -f {params.results:q}/stamps/{wildcards.shard:q}/*
        for old in shards/{wildcards.shard:q}.parquet chunks/{wildcards.shard:q}; do
            [ -e {params.results:q}/"$old" ] || continue
            mkdir -p {params.results:q}/superseded
            if mkdir {params.kept:q} 2>/dev/null; then
                echo Superseded shards are kept in {params.kept:q} >&2
            fi
            mkdir -p {params.kept:q}/"$(dirname "$old")"
            mv -v {params.results:q}/"$old" {params.kept:q}/"$old" >>{log:q}
        done
        touch {output:q}
        """
