# So that --cores may be left out. The link profiles/ makes the root Snakefile read this too.
cores: all
