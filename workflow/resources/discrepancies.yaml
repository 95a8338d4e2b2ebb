# Known reasons why a right implementation misses a printed number. An entry explains a miss only
# among the numbers that it names, and only within its bound. A bound is one of:
#   relative: [a, b]  reproduced / published − 1 lies between a and b
#   value: [a, b]     the reproduced value lies between a and b
#   probit: [a, b]    a count in 1000 moves by between a and b on the probit scale
#   shift: d          the reproduced value is published + d
#   sds: k, of: X     the two differ by at most k SDs over the replications of print or of this run
# A run only estimates the value that is bounded, so it is held to a bound as it is held to print:
# by |z| ≤ 3. Its note says when it needed that allowance. An unstable number gets none.

- id: spline-knots
  study: ppma
  numbers: {method: [S-PPMA], measure: [ciw], n: [400], lambda_a: [1, inf]}
  cause: >-
    The supplement gives neither the number of knots nor the details of the hot deck, and no one
    rule fits every scenario. Interval widths at n = 400 and λ > 0 depend on them most.
  bound: {relative: [-0.05, 0.20]}

- id: spline-coverage
  study: ppma
  numbers: {method: [S-PPMA], measure: [noncoverage], n: [400], lambda_a: [1, inf]}
  cause: >-
    Where the knots and hot deck change a width, coverage follows. The bound is what a width 20%
    greater or 5% smaller does to a normal interval: it moves the limit by that share of 1.96 SD.
  bound: {probit: [-0.392, 0.098]}

- id: true-width
  study: ppma
  numbers: {table: [2b, 2c], method: ["True"], measure: [ciw]}
  cause: >-
    The supplement does not define the method "True". Imputation from the right model matches its
    bias and RMSE, but the printed intervals are up to 10% wider.
  bound: {relative: [-0.091, 0]}

- id: true-coverage
  study: ppma
  numbers: {table: [2b, 2c], method: ["True"], measure: [noncoverage]}
  cause: >-
    The printed intervals of "True" are wider than imputation from the right model gives, so they
    miss less often than the nominal 50 in 1000. The bound is 50 ± 3 binomial standard errors.
  bound: {value: [29, 71]}

- id: ml-unbounded-width
  study: ppma
  numbers: {table: [1a, 1b, 1c], method: [PPMA-ML], measure: [ciw], n: [100], lambda_a: [inf]}
  cause: >-
    At λ = ∞ the estimate divides by a covariance that can be near 0, so its mean width has no
    stable value and no upper limit. The lower bound is twice the width at n = 400.
  bound: {value: [1400, .inf]}

- id: ml-unbounded-rmse
  study: ppma
  numbers: {table: [1a, 1b, 1c], method: [PPMA-ML], measure: [rmse], n: [100], lambda_a: [inf]}
  cause: >-
    At λ = ∞ the estimate divides by a covariance that can be near 0, so its RMSE has no stable
    value and no upper limit. The lower bound is twice the estimate's SD at n = 400.
  bound: {value: [348, .inf]}

- id: rounded-deviances
  study: ppl
  numbers: {table: [S.3], n: [2000], model: [MM1, MM2], measure: [p_d]}
  cause: >-
    Deviance draws near 50,000 that are kept to four significant digits are multiples of 10, which
    adds 100/24 = 4.17 to half their variance.
  bound: {shift: -4.17}

- id: stuck-chains
  study: ppl
  numbers: {table: [S.3, S.7, S.8, S.9], truth: [MM1], model: [MM2]}
  cause: >-
    When MM1 is true, the posterior of MM2 has four modes, and the printed numbers are those of
    chains that stay in one. The bound is the spread between modes, which only a run that visits
    them all can show.
  bound: {sds: 1, of: this run}

- id: heavy-tailed-t4
  study: ppl
  numbers: {n: [50], model: [MM1, MM2], summary: [T4], measure: [complexity, c_inf]}
  cause: >-
    A pattern of four or five subjects leaves its SD to a wide prior, and T4 depends on that SD's
    fourth power, so one replication can dominate the mean.
  bound: {sds: 1, of: print}
