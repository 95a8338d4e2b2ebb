# Jobs run in Snakemake's own interpreter, which has the package. They need only these besides.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - bash
  - coreutils
