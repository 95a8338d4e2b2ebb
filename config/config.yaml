# Your settings. defaults.yaml lists every key, and README.md says what else is in this folder.

# seed: 1
# replications: 200

ppma:
  # designs: [1A, 3C]

ppl:
  # truths: []
