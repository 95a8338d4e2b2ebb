# What the supplements leave open, and how the reproduction settles it. Where print contradicts
# them, see errata.yaml. The report shows both lists.
#
#   Stated      the supplement says so
#   Inferred    tables that played no part in the choice confirm it, so agreement is independent
#   Calibrated  chosen to fit the numbers under `calibrated_on`, so agreement there is weak evidence
#   Assumed     the tables fit this and other choices equally well

- study: ppma
  choice: >-
    The grid, the scenarios, 20 of the 26 mechanisms, the spline's sampler, 200 bootstrap samples and
    100 imputations
  standing: Stated
- study: ppma
  choice: The proxy in scenarios 3 to 6 is the respondents' correctly specified regression
  standing: Stated
- study: ppma
  choice: Intervals of PPMA-ML and S-PPMA use t with n − 1 degrees of freedom
  standing: Stated
- study: ppma
  choice: CC and True also use t with n − 1 degrees of freedom
  standing: Inferred
- study: ppma
  choice: One data set serves every method and λ of a replication
  standing: Inferred
- study: ppma
  choice: In scenario 2, the 1/4 of Gamma(1, 1/4) is the rate
  standing: Inferred
- study: ppma
  choice: The proxy is not rescaled, and is held fixed in PPMA-BAYES and S-PPMA
  standing: Inferred
- study: ppma
  choice: The bootstrap resamples all units, and refits the proxy
  standing: Inferred
- study: ppma
  choice: PPMA-BAYES reports the median and percentiles of 1000 draws
  standing: Inferred
- study: ppma
  choice: At λ = 0, S-PPMA imputes from a spline of Y on X; imputations are pooled by Rubin's rules
  standing: Inferred
- study: ppma
  choice: "Equally spaced knots: 2 at n = 100 and 5 at n = 400"
  standing: Calibrated on tables 1a, 3e, 4a, 4b, 5a, 5b, 6a and 6d; inferred on 15 others
  calibrated_on: {table: [1a, 3e, 4a, 4b, 5a, 5b, 6a, 6d], method: [S-PPMA]}
- study: ppma
  choice: In scenario 2, 1 knot at n = 100 and 3 at n = 400, but 2 in table 2b
  standing: Calibrated
  calibrated_on: {table: [2a, 2b, 2c], method: [S-PPMA]}
- study: ppma
  choice: >-
    The hot deck takes the nearest of 100 donors per nonrespondent, made by inverting the line of X
    on Y*
  standing: Calibrated on tables 1a, 3a and 6a; inferred on the rest
  calibrated_on: {table: [1a, 3a, 6a], method: [S-PPMA], lambda_a: [1, inf]}
- study: ppma
  choice: >-
    True, which the supplement does not define, imputes from the regression of Y on X in table 2a,
    and by the selection model's Gibbs sampler in 2b and 2c
  standing: Calibrated
  calibrated_on: {table: [2a, 2b, 2c], method: ["True"]}

- study: ppl
  choice: Three visits, the three truths and models, the sample sizes, 200 replications, and T1 to T4
  standing: Stated
- study: ppl
  choice: There are two arms of n subjects each
  standing: Inferred
- study: ppl
  choice: The parameters of the three generators
  standing: Inferred
- study: ppl
  choice: MM2 shares five coefficients between arms, on predictors centred within arm
  standing: Inferred
- study: ppl
  choice: GOF is a mean over subjects, and both parts of the loss are summed over arms
  standing: Inferred
- study: ppl
  choice: pD is by plug-in of the precision for SM0, and half the variance of the deviance for mixtures
  standing: Inferred
- study: ppl
  choice: >-
    The Wishart prior has 3 degrees of freedom, the SDs' uniform priors are wide, and the Dirichlet
    weight is well below 1
  standing: Inferred
- study: ppl
  choice: The values of the simulation's priors, in config/ppl-truths.yaml
  standing: Assumed
- study: ppl
  choice: A data set with fewer than 4 subjects in any pattern is drawn again
  standing: Assumed
- study: ppl
  choice: The second visit's regression is centred on the subjects seen at that visit
  standing: Assumed
- study: ppl
  choice: >-
    Table S.2: outcomes are divided by 100, the Dirichlet weight is 1, the Wishart scale is 0.01 I,
    and the unseen outcome's coefficient has prior variance 5
  standing: Inferred
- study: ppl
  choice: "Table S.2: SDs are below 1, and pD is by plug-in of the precisions"
  standing: Calibrated
  calibrated_on: {table: [S.2]}
