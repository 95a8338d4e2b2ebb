seed: 2021
replications: 4
results_dir: results
generators: tables
chunk_size: 10000
ppma:
  designs:
  - 3A
  sample_sizes:
  - 100
  lambdas:
  - 1.0
  bootstrap_samples: 200
  posterior_draws: 1000
  burn_in: 1000
  thin: 10
  imputations: 100
  knots: null
  spline_prior: 0.0001
  scenarios: {}
  methods: {}
  reference: S-PPMA
  published: null
ppl:
  truths: []
  own_truths: {}
  published: null
  models:
  - SM0
  - MM1
  - MM2
  sample_sizes:
  - 50
  - 100
  - 2000
  draws: 2000
  growth_hormone:
    records: null
    fits: 5
