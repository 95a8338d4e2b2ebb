# What the supplements leave open, and how the reproduction settles it. The report shows this list.
#
#   Stated      the supplement says so
#   Inferred    tables that played no part in the choice confirm it, so agreement is independent
#   Calibrated  chosen to fit the very table it is compared with, so agreement there is weak evidence
#   Assumed     the tables fit this and other choices equally well

- study: PPMA
  choice: The grid, the scenarios, 20 of the 26 mechanisms, the spline's priors and sampler, 200 bootstrap
    samples and 100 imputations
  standing: Stated
- study: PPMA
  choice: The proxy in scenarios 3 to 6 is the respondents' correctly specified regression
  standing: Stated
- study: PPMA
  choice: Intervals of PPMA-ML and S-PPMA use t with n − 1 degrees of freedom
  standing: Stated
- study: PPMA
  choice: Mechanisms 2A, 2B, 2C, 4E, 6B and 6C differ from their printed formulas
  standing: Calibrated
- study: PPMA
  choice: One data set serves every method and λ of a replication
  standing: Inferred
- study: PPMA
  choice: In scenario 2, the 1/4 of Gamma(1, 1/4) is the rate
  standing: Inferred
- study: PPMA
  choice: The proxy is not rescaled, and is held fixed in PPMA-BAYES and S-PPMA
  standing: Inferred
- study: PPMA
  choice: CC and True also use t with n − 1 degrees of freedom
  standing: Inferred
- study: PPMA
  choice: The standard error of CC is s/√r in scenario 2, and s/√n elsewhere
  standing: Inferred
- study: PPMA
  choice: The bootstrap resamples all units; in scenarios 3 to 6 it refits the proxy but keeps the
    slope g
  standing: Inferred
- study: PPMA
  choice: PPMA-BAYES reports the median and percentiles of 1000 draws
  standing: Inferred
- study: PPMA
  choice: At λ = 0, S-PPMA imputes from a spline of Y on X; imputations are pooled by Rubin's rules
  standing: Inferred
- study: PPMA
  choice: 'Equally spaced knots: 2 at n = 100 and 10 at n = 400'
  standing: Calibrated on tables 1a, 3a and 6a; inferred on the rest
- study: PPMA
  choice: In scenario 2, 1 knot at n = 100 and 3 at n = 400
  standing: Calibrated
- study: PPMA
  choice: The hot deck takes the nearest of 100 donors per nonrespondent, made by inverting the line
    of X on Y*
  standing: Calibrated on tables 1a, 3a and 6a; inferred on the rest
- study: PPMA
  choice: True imputes from the regression of Y on X, and on the latent U in mechanisms B and C
  standing: Calibrated
- study: PPL
  choice: Three visits, the three truths and models, the sample sizes, 200 replications, and T1 to
    T4
  standing: Stated
- study: PPL
  choice: There are two arms of n subjects each
  standing: Inferred
- study: PPL
  choice: The parameters of the three generators
  standing: Inferred
- study: PPL
  choice: MM2 shares five coefficients between arms, on predictors centred within arm
  standing: Inferred
- study: PPL
  choice: GOF is a mean over subjects, and both parts of the loss are summed over arms
  standing: Inferred
- study: PPL
  choice: pD is by plug-in of the precision for SM0, and half the variance of the deviance for mixtures
  standing: Inferred
- study: PPL
  choice: The Wishart prior has 3 degrees of freedom, the SDs' uniform priors are wide, and the Dirichlet
    weight is well below 1
  standing: Inferred
- study: PPL
  choice: Dirichlet weight 0.1, SDs below 100, Wishart scale I, prior variances 10⁶ for pattern means
    and 10⁴ for coefficients
  standing: Assumed
- study: PPL
  choice: A data set with fewer than 4 subjects in any pattern is drawn again
  standing: Assumed
- study: PPL
  choice: The second visit's regression is centred on the subjects seen at that visit
  standing: Assumed
- study: PPL
  choice: 'Table S.2: outcomes are divided by 100, and the unseen outcome''s coefficient has prior
    variance 5'
  standing: Assumed
- study: PPL
  choice: 'Table S.2: the surrogate''s correlation 0.85, Wishart scale 0.01 I, SDs below 1, and plug-in
    pD'
  standing: Calibrated
