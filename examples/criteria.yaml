title: Which model do DIC, WAIC and the loss pick when dropout is not at random?
results_dir: criteria
replications: 100
ppma: {designs: []}
ppl:
  truths: [not-at-random]
  models: [SM0, MM1, MM2]
  sample_sizes: [100]
  draws: 1000
  own_truths:
    not-at-random: {file: examples/criteria.py, function: trial, options: {pull: 0.8}}
  criteria:
    waic: {file: examples/criteria.py, function: waic}
