results_dir: trimmed
replications: 20
ppma:
  designs: [3A]
  builtin: []
  sample_sizes: [100]
  methods:
    trimmed: {file: examples/trimmed.py, function: trimmed, uses_lambda: false}
ppl: {truths: []}
