# The eleven numbers that the check leaves out, and the SDs that more replications do not mend. No
# tolerance belongs here.

- kind: heavy-tailed # always unstable
  numbers: {table: [1a, 1b, 1c], n: [100], lambda_a: [inf], method: [PPMA-ML], measure: [rmse, ciw]}
  reason: >-
    At λ = ∞ the estimate divides by a covariance that can be near 0, so its RMSE and mean width
    have no stable value.

- kind: heavy-tailed
  numbers: {table: [S.4], model: [MM1, MM2], summary: [T4], measure: [complexity, c_inf]}
  reason: >-
    A pattern of four or five subjects leaves its SD to a wide prior, and T4 depends on that SD's
    fourth power, so one replication can dominate the mean.

- kind: open # never explained
  numbers: {table: [S.3], truth: [MM1], n: [50], model: [MM2], measure: [p_d]}
  reason: No cause is known. Neither rounded deviances nor chains held in one mode account for it.

- kind: lasting # changes the note of an SD that differs, and no verdict
  sds: {table: [S.4, S.6], model: [MM1], summary: [T1], measure: [complexity]}
  reason: &lasting It still differs with 2,000 replications and another seed, and no cause is known.

- kind: lasting
  sds: {table: [S.7], model: [MM1], summary: [T4], measure: [complexity, c_inf]}
  reason: *lasting
