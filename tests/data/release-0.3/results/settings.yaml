seed: 2021
replications: 3
results_dir: results
title: null
generators: tables
chunk_size: 10000
ppma:
  designs:
  - own
  builtin:
  - CC
  sample_sizes:
  - 50
  lambdas:
  - 0.0
  - 1.0
  - .inf
  bootstrap_samples: 200
  posterior_draws: 1000
  burn_in: 1000
  thin: 10
  imputations: 100
  knots: null
  spline_prior: 0.0001
  scenarios:
    own:
      file: mine.py
      function: draw
      true_mean: truth
      vary:
        shift:
        - 2
  methods:
    mine:
      file: mine.py
      function: method
      uses_lambda: false
  null_value: null
  reference: S-PPMA
  published: null
ppl:
  truths:
  - own
  own_truths:
    own:
      file: mine.py
      function: trial
  own_models:
    own:
      file: mine.py
      function: fit
  criteria:
    worst:
      file: mine.py
      function: worst
  published: null
  models:
  - own
  sample_sizes:
  - 40
  draws: 100
  growth_hormone:
    records: null
    fits: 5
