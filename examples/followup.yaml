results_dir: followup
replications: 200
ppl: {truths: []}
ppma:
  designs: [skewed]
  sample_sizes: [200]
  lambdas: [.inf]
  scenarios:
    skewed: {file: examples/followup.py, function: draw, options: {correlation: 0.5}, true_mean: 4.2663}
  methods:
    inverse: {file: examples/followup.py, function: inverse_regression, options: {resamples: 50}, uses_lambda: false}
