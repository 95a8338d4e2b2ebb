replications: 3
ppma:
  designs:
  - 2A
  sample_sizes:
  - 100
  lambdas:
  - 0.0
  - .inf
  bootstrap_samples: 200
  posterior_draws: 1000
  burn_in: 1000
  thin: 10
  imputations: 100
  scenarios: {}
  methods:
    mine:
      uses_lambda: false
      file: mine.py
      function: median
ppl:
  truths:
  - MM1
  models:
  - MM2
  sample_sizes:
  - 50
  draws: 400
  growth_hormone:
    records: null
    correlation: 0.85
    other_correlations:
    - 0.7
    fits: 2
seed: 2021
results_dir: results
generators: tables
chunk_size: 1000
