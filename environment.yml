# The versions are those of requirements.txt; a test keeps the two in step.
name: nonignorable
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - formulaic=1.2.2
  - matplotlib-base=3.11.2
  - numba=0.68.0
  - numpy=2.4.6
  - pandas=3.0.6
  - pyarrow=25.0.0
  - scipy=1.17.1
  - pip
  - pip:
      - snakemake==9.27.2
      - --editable .
