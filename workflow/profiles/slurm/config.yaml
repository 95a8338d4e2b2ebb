# Used by: nonignorable reproduce --slurm
executor: slurm
jobs: 50
cores: 2 # of one submission; a group runs its jobs this many at a time
latency-wait: 60
max-jobs-per-timespan: 1000/10s # with a shorter span, Snakemake itself is kept busy
rerun-triggers: mtime
nolock: true
show-failed-logs: true

# Memory in MB and time in minutes. docs/cluster.md has the measurements behind them.
default-resources:
  mem_mb: 1000
  runtime: 5
set-resources:
  ppma_shard: {mem_mb: 800, runtime: 2}
  ppl_shard: {mem_mb: 800, runtime: 2}
  ppma_table: {mem_mb: 600, runtime: 1}
  ppl_table: {mem_mb: 800, runtime: 1}

# A job takes seconds, and Slurm is asked for news about once a minute.
groups:
  ppma_shard: ppma
  method_shard: ppma
  lambda_free_method_shard: ppma
  ppl_shard: ppl
  model_shard: ppl
  criterion_shard: ppl
  chunk: chunks
  method_chunk: chunks
  lambda_free_method_chunk: chunks
  ppl_chunk: chunks
  model_chunk: chunks
  criterion_chunk: chunks
  ppma_table: tables
  ppl_table: tables
group-components:
  ppma: 20
  ppl: 7
  chunks: 20
  tables: 40
