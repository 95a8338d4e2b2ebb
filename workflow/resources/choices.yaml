# What the supplements leave open, and how the reproduction settles it. Where a table contradicts
# them, see errata.yaml. The report shows both lists.
#
#   Stated         the supplement says so
#   Inferred       tables that played no part in the choice confirm it, so agreement is independent
#   Calibrated     chosen to fit the numbers under `calibrated_on`, so agreement there is weak evidence
#   Assumed        the tables fit this and other choices equally well
#   Reconstructed  not in the supplement, and of no recorded source; the published means may have
#                  guided it, so agreement with them is not independent evidence
#
# A calibrated choice has a `name`, which the comparison's column `calibrated_by` gives. A choice
# with a `setting` holds only in runs that have that value. The `text` of a `departure` goes into the
# caption of every table that has a row as `where` describes.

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
  name: generators
  choice: >-
    Six generators of missingness are not the printed ones. As probits, 2A is −1.5 + 0.5 X, 2B is
    −2.5 + 0.15 X + 0.15 Y, and 2C is −3.5 + 0.25 Y. As log odds, 4E is −4 + 0.25 Z2 + 0.25 Y, 6B is
    −5 + 0.245 Z1 + 0.245 Z2 + 0.49 Z1Z2 + 0.25 Y, and 6C is −10 + 0.5 Y
  standing: Calibrated on tables 2a, 2b, 2c, 4e, 6b and 6c
  calibrated_on: {table: [2a, 2b, 2c, 4e, 6b, 6c]}
  setting: {generators: tables}
  departure:
    where: {table: [2a, 2b, 2c, 4e, 6b, 6c]}
    text: >-
      Outcomes are deleted by a formula that was calibrated to the published table, since the one that
      the supplement prints cannot have produced it.
- study: ppma
  name: spline-prior
  choice: The spline's variances have the prior InvGamma(ε, ε) with ε = 10⁻⁴, where 10⁻⁵ is printed
  standing: &eight Calibrated on tables 1a, 3e, 4a, 4b, 5a, 5b, 6a and 6d; inferred on 15 others
  calibrated_on: &splines {table: [1a, 3e, 4a, 4b, 5a, 5b, 6a, 6d], method: [S-PPMA]}
  setting: {ppma.spline_prior: 1.0e-4}
  departure:
    where: {method: [S-PPMA], scenario: [1, 2, 3, 4, 5, 6]}
    text: S-PPMA's prior has ε = 0.0001, calibrated to the published tables, where the supplement prints 0.00001.
- study: ppma
  name: knots
  choice: "Equally spaced knots: 2 at n = 100 and 5 at n = 400"
  standing: *eight
  calibrated_on: *splines
  setting: {ppma.knots: null}
- study: ppma
  name: knots-in-scenario-2
  choice: In scenario 2, 1 knot at n = 100 and 3 at n = 400, but 2 in table 2b
  standing: Calibrated on tables 2a, 2b and 2c
  calibrated_on: {table: [2a, 2b, 2c], method: [S-PPMA]}
  setting: {ppma.knots: null}
- study: ppma
  name: hot-deck
  choice: >-
    The hot deck takes the nearest of 100 donors per nonrespondent, made by inverting the line of X
    on Y*
  standing: Calibrated on tables 1a, 3a and 6a; inferred on the rest
  calibrated_on: {table: [1a, 3a, 6a], method: [S-PPMA], lambda_a: [1, inf]}
- study: ppma
  name: true-method
  choice: >-
    True, which the supplement does not define, imputes from the regression of Y on X in table 2a,
    and by the selection model's Gibbs sampler in 2b and 2c
  standing: Calibrated on tables 2a, 2b and 2c
  calibrated_on: {table: [2a, 2b, 2c], method: ["True"]}

- study: ppl
  choice: Three visits, the three truths and models, the sample sizes, 200 replications, and T1 to T4
  standing: Stated
- study: ppl
  choice: There are two arms of n subjects each
  standing: Inferred
- study: ppl
  choice: >-
    The parameters of the three generators, about 50 numbers that the supplement does not give. If you
    have the article, compare its simulation's values with those under truths in config/ppl-truths.yaml
  standing: Reconstructed
  departure:
    where: {truth: [SM0, MM1, MM2]}
    text: >-
      The true models' parameters are not in the supplement. Ours are reconstructed, so agreement with
      the published means is not independent evidence.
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
  choice: "Table S.2: without the trial's records, data with their moments stand in for them"
  standing: Assumed
  setting: {ppl.growth_hormone.records: null}
  departure:
    where: {table: [S.2]}
    text: >-
      The models are fitted to simulated data that match the trial's counts, means, SDs and correlations
      in each dropout pattern, and not to its records.
- study: ppl
  name: growth-hormone
  choice: "Table S.2: SDs are below 1, and pD is by plug-in of the precisions"
  standing: Calibrated
  calibrated_on: {table: [S.2]}
- study: ppl
  name: shares-of-modes
  choice: >-
    Where chains are held in one mode, the regressions of visits 2 and 3 follow the arms (2, 2),
    (2, 1), (1, 2) and (1, 1) in these shares of replications: 0.30, 0.38, 0.16 and 0.16 at n = 50;
    0.20, 0.24, 0.48 and 0.08 at n = 100; and 0.28, 0.72, 0 and 0 at n = 2000
  standing: Calibrated on the means of MM2 under MM1 in Tables S.3 and S.7 to S.9, and on no SD
  calibrated_on:
    table: [S.3, S.7, S.8, S.9]
    truth: [MM1]
    model: [MM2]
  # The other numbers of those rows owe nothing to an emulation.
  rests_on_it:
    verdict: [explained]
    # A user's copy of ppl-truths.yaml from release 0.2.0 has the second name.
    artefact: [The published chains stayed in one mode., Print's chains stayed in one mode.]
