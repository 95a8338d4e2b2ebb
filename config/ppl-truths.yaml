# The true models and priors of Daniels, Chatterjee and Wang's study. README.md explains the keys.
#
# The truths are reconstructed: the supplement gives none of these values, and they have not been
# compared with the article's.

truths:
  SM0:
    - mean: [11, 12, 9]
      covariance: [[7, 4, 3], [4, 7, 4], [3, 4, 5]]
      leave_intercepts: [0.9, 1.5]
      leave_slope: -0.25
    - mean: [8, 11, 10]
      covariance: [[7, 7, 8], [7, 13, 12], [8, 12, 13]]
      leave_intercepts: [0.3, 0.9]
      leave_slope: -0.25
  MM1:
    - &first_arm
      shares: [0.15, 0.25, 0.6]
      first: [{mean: 20, sd: 2}, {mean: 30, sd: 1.5}, {mean: 27, sd: 2}]
      later:
        - {intercept: 2, slopes: [0.9], sd: 2}
        - {intercept: 3, slopes: [1, 1.1], sd: 3}
    - shares: [0.15, 0.25, 0.6]
      first: [{mean: 22, sd: 2}, {mean: 32, sd: 1.5}, {mean: 28, sd: 2}]
      later:
        - {intercept: 4, slopes: [0.2], sd: 2}
        - {intercept: -5, slopes: [0.9, 1.3], sd: 3}
  MM2: [*first_arm, *first_arm]

priors:
  simulation: &vague
    pattern_weight: 0.1 # of the Dirichlet prior on the patterns' shares
    pattern_mean_sd: 1000 # of the first visit's mean in a pattern
    coefficient_sd: 100 # of the mixtures' regression coefficients
    greatest_sd: 100 # the mixtures' SDs are uniform up to this
    wishart_scale: 1 # times the identity, for the selection models' covariance
    hazard_sd: 100 # of the log odds of leaving, and of their slope on the last outcome seen
    unseen_variance: 5 # of their slope on the first outcome not seen
  growth_hormone: # for outcomes divided by 100
    <<: *vague
    pattern_weight: 1
    greatest_sd: 1
    wishart_scale: 0.01

# Cells that are also computed as the authors evidently did; see workflow/resources/errata.yaml.
# Deviance draws are rounded to `digits`, and each replication is held in one of `modes`: the arm
# that the regression of each later visit follows. A cell with both kinds of entry is computed both
# ways, and a number is put down to the modes only if rounding alone does not explain it.
artefacts:
  - name: &held The published chains stayed in one mode.
    cells: {truth: [MM1], n: [50], model: [MM2]}
    digits: 4
    modes:
      - {follows: [2, 2], share: 0.30}
      - {follows: [2, 1], share: 0.38}
      - {follows: [1, 2], share: 0.16}
      - {follows: [1, 1], share: 0.16}
  - name: *held
    cells: {truth: [MM1], n: [100], model: [MM2]}
    digits: 4
    modes:
      - {follows: [2, 2], share: 0.20}
      - {follows: [2, 1], share: 0.24}
      - {follows: [1, 2], share: 0.48}
      - {follows: [1, 1], share: 0.08}
  - name: *held
    cells: {truth: [MM1], n: [2000], model: [MM2]}
    digits: 4
    modes:
      - {follows: [2, 2], share: 0.28}
      - {follows: [2, 1], share: 0.72}
  - name: The published deviance draws were rounded to four digits.
    cells: {truth: [SM0, MM1, MM2], n: [2000], model: [MM1, MM2]}
    digits: 4
