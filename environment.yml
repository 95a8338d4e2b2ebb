# Conda supplies the compiled libraries, and pip the rest, all at the versions of requirements.txt.
# A test keeps the pins here in step with that file.
name: nonignorable
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - matplotlib-base=3.11.2
  - numba=0.68.0
  - numpy=2.4.6
  - pandas=3.0.6
  - pyarrow=25.0.0
  - scipy=1.17.1
  - pip
  - pip:
      - --requirement requirements.txt
      - --editable .
