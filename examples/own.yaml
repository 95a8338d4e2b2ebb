ppma:
  designs: [3A, skewed-A, skewed-B]
  scenarios:
    skewed:
      description: An exponential covariate
      covariates: {Z: {distribution: exponential, scale: 2}}
      outcome: {terms: {intercept: 5, Z: 1}, sd: 1}
      true_mean: 7
      mechanisms:
        A: {lambda: 0, terms: {intercept: -1, Z: 0.3}}
        B: {lambda: .inf, terms: {intercept: -2.5, Y: 0.3}}
  methods:
    weighting: {file: examples/weighting.py, function: weighted_mean, uses_lambda: false}
ppl: {truths: []}
