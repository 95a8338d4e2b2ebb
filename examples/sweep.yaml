title: Heckman's estimator against S-PPMA
results_dir: sweep
replications: 200
ppma:
  designs: [sweep]
  builtin: [CC, S-PPMA]
  sample_sizes: [200]
  lambdas: [.inf]
  scenarios:
    sweep:
      file: examples/sweep.py
      function: draw
      vary: {rho: [0.3, 0.5, 0.8], rate: [0.5, 0.8]}
      true_mean: 7
  methods:
    Heckman: {file: examples/sweep.py, function: heckman, uses_lambda: false}
ppl: {truths: []}
tables:
  main:
    caption: Bias and RMSE at n = 200
    rows: [rate, rho]
    columns: [measure, method]
    measures: [bias, rmse]
    where: {method: [Heckman, S-PPMA]}
    labels: {rho: ρ, rate: Response rate, Heckman: Two-step}
