# Every setting, with its default. To change one, copy it into config.yaml.

seed: 2021
replications: null # null: each paper's own, 1000 and 200
results_dir: results
title: null # of the report on a study of your own; null: one made from its scenarios and truths
generators: tables # "printed" uses six formulas as the supplement prints them, and fails the check
chunk_size: 10000 # a cell with more replications than this is split over several jobs
tables: {} # laid out as you say: see docs/tables.md

ppma:
  designs: null # such as [1A, 3C]; null: all 26 and your own; []: skip this study
  builtin: null # which of the paper's methods run, such as [CC, S-PPMA]; null: all; []: none
  sample_sizes: [100, 400]
  lambdas: [0, 1, .inf] # the assumed λ: 0, or at least 0.01
  bootstrap_samples: 200
  posterior_draws: 1000
  # The spline's Gibbs sampler runs for burn_in + thin × imputations iterations.
  burn_in: 1000
  thin: 10
  imputations: 100
  knots: null # of the spline, everywhere; null: each scenario's own, by n
  spline_prior: 1.0e-4 # the ε of its inverse-gamma priors; the supplement prints 1.0e-5
  scenarios: {} # your own: see docs/extending.md
  methods: {}
  null_value: null # a mean whose rejection by each method is measured
  reference: S-PPMA # the method that paired tables compare the others with; without S-PPMA, the first
  published: null # a CSV file of your own to compare with, in place of the paper's numbers

ppl:
  truths: null # such as [SM0]; null: SM0, MM1, MM2 and your own; []: skip this study
  own_truths: {} # see docs/extending.md
  own_models: {}
  criteria: {}
  summaries: {}
  k: .inf # the loss is complexity + k / (k + 1) × GOF, in your own truths' tables and in picks
  published: null
  models: null # null: SM0, MM1, MM2 and your own; SM, the MNAR selection model, is far slower
  sample_sizes: [50, 100, 2000] # in each arm
  draws: 2000 # over four chains
  growth_hormone:
    records: null # the trial's records (see docs/reproduction.md); null: data with their moments
    fits: 5 # how many fits are averaged
