name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: requirements*.txt
      - run: bash .ci/run

  # These two warn of trouble elsewhere, and do not hold up a change.
  newest:
    name: the newest Python and libraries
    runs-on: ubuntu-latest
    timeout-minutes: 30
    continue-on-error: true
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.x"
          check-latest: true
      - run: pip install uv
      - run: make lock UPGRADE=--upgrade
      - run: make test
        env:
          # The upgraded lock no longer has environment.yml's versions.
          PYTEST_ADDOPTS: -k "not conda_installs"

  macos:
    runs-on: macos-latest
    timeout-minutes: 30
    continue-on-error: true
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make test
