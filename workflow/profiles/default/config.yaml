# The link profiles/ makes the root Snakefile read this too.
cores: all
# Stamps decide what is out of date (rules/stamps.smk), and need no records.
rerun-triggers: mtime
show-failed-logs: true
scheduler: greedy
