# The link profiles/ makes the root Snakefile read this too.
cores: all
# rules/outdated.smk decides what is out of date, and needs no records.
rerun-triggers: mtime
# A run locks its own results. Snakemake's locks share a folder, which each run deletes as it ends.
nolock: true
show-failed-logs: true
scheduler: greedy
