# The link profiles/ makes the root Snakefile read this too.
__use_yte__: true
__definitions__:
  - import os, sys
  # As a workflow's profile, this would override a site's. `nonignorable reproduce` puts it first.
  - is_first = "--workflow-profile" in sys.argv
  - has_site = "SNAKEMAKE_PROFILE" in os.environ or any(w.startswith("--profile") for w in sys.argv)
?if is_first or not has_site:
  cores: all
# The run itself (pipeline/run.py) decides what is out of date, and needs no records.
rerun-triggers: mtime
# A run locks its own results. Snakemake's locks share a folder, which each run deletes as it ends.
nolock: true
show-failed-logs: true
scheduler: greedy
