# What the report tells a reader who does not have the papers.

ppma:
  paper: >-
    Yang and Little, “Spline Pattern-Mixture Models for Missing Data”, Journal of Data Science, doi
    10.6339/21-JDS1008. Its supplement simulates ways to estimate the mean of an outcome Y that is
    missing for some of n units, by proxy pattern-mixture analysis (PPMA).
  terms:
    Proxy, X: A predictor of Y that is known for every unit.
    λ_A, λ_T: >-
      Nonresponse depends on X + λY: at 0 the data are missing at random, and at ∞ it depends on Y
      alone. λ_A is the value that a method assumes, and λ_T the true one.
    Design: >-
      A scenario (1 to 6), which generates the data, with a mechanism (A to E), which deletes
      outcomes. Design 2B fills table 2b.
    CC, True: The respondents' mean (complete cases); and imputation under the model that made the data.
    PPMA-ML, PPMA-BAYES: A normal model for X and Y, fitted by maximum likelihood with a bootstrap, or by Bayes.
    S-PPMA: >-
      Multiple imputation from a penalised spline, which does not need a normal proxy. For λ > 0 it
      matches each nonrespondent to a simulated donor (the hot deck).
    RMSE, CIW: The root mean squared error, and the mean width of the 95% interval.

ppl:
  paper: >-
    Daniels, Chatterjee and Wang (2012), Biometrics 68(4), 1055–1063. Its supplement simulates trials
    with two arms, three visits and dropout, and asks which criteria find the model that made the data
    (the truth).
  terms:
    SM0, SM: >-
      Selection models: normal outcomes, and a chance of leaving that depends on the last outcome seen
      (SM0), or also on the first one missing (SM).
    MM1, MM2: >-
      Pattern-mixture models, in which the first visit's distribution depends on when a subject leaves.
      MM1 gives each arm its own regressions for the later visits; in MM2 the arms share them.
    DIC, pD: >-
      The deviance information criterion is the mean deviance plus pD, the effective number of
      parameters. Smaller is better.
    GOF, Complexity, C_∞: >-
      For a summary T of a subject's record: its squared distance from the predicted mean, its
      predicted variance, and their sum, the posterior predictive loss. Smaller is better.
    T1: The final visit, counted as 0 when missing, minus the first.
    T2: The change from first to final visit, and 0 for dropouts.
    T3, T4: The change up to the last visit seen, or the first visit if it is the only one; and its square.

# The report on a study of the user's own defines each of these if it has one of the names in `for`.
own:
  - {term: Bias, for: [bias], meaning: The mean of the estimate minus the true mean.}
  - {term: Empirical SE, for: [empirical_se], meaning: The SD of the estimates over the replications.}
  - {term: Model SE, for: [model_se], meaning: The root mean square of the method's own standard errors.}
  - {term: RMSE, for: [rmse], meaning: The root mean squared error. MSE is its square.}
  - term: Width, coverage
    for: [coverage]
    meaning: The mean width of the method's interval, and how often that holds the true mean.
  - term: Rejection
    for: [rejection]
    meaning: How often the p-value is under 0.05 or, without one, the interval leaves out the null value.
  - term: Relative precision
    for: [relative_precision]
    meaning: 100 × (the reference's variance / the method's − 1). Above 0, the method is the more precise.
  - term: λ
    for: [λ]
    meaning: >-
      A method assumes that nonresponse depends on X + λY, where Y is the outcome and the proxy X its
      prediction from the covariates. At 0 the data are missing at random, and at ∞ it depends on Y alone.
  - {term: CC, for: [CC], meaning: The mean of the respondents (complete cases).}
  - {term: "True", for: ["True"], meaning: Imputation under the model that made the data.}
  - term: S-PPMA
    for: [S-PPMA]
    meaning: Yang and Little's multiple imputation from a penalised spline, in a proxy pattern-mixture model.
  - term: PPMA-ML, PPMA-BAYES
    for: [PPMA-ML, PPMA-BAYES]
    meaning: The normal proxy pattern-mixture model, fitted by maximum likelihood with a bootstrap, or by Bayes.
  - term: SM0, SM
    for: [SM0, SM]
    meaning: >-
      Selection models: normal outcomes, and a chance of leaving that depends on the last outcome seen
      (SM0), or also on the first one missing (SM).
  - term: MM1, MM2
    for: [MM1, MM2]
    meaning: >-
      Pattern-mixture models, in which the first visit depends on when a subject leaves. MM1 gives each arm
      its own regressions for the later visits; in MM2 the arms share them.
  - term: DIC, pD
    for: [dic]
    meaning: >-
      The deviance information criterion is the mean deviance plus pD, the effective number of parameters.
      Smaller is better.
  - term: GOF, complexity, loss
    for: [gof]
    meaning: >-
      For a summary T of a subject's record: its squared distance from the predicted mean, its predicted
      variance, and the posterior predictive loss that joins them. Smaller is better.
  - term: T1 to T4
    for: [gof]
    meaning: >-
      T1 is the final visit, or 0 if it is missing, minus the first. T2 is the change to the final visit, and
      0 for dropouts. T3 is the change to the last visit seen, or the first visit if it is the only one. T4 is T3².
  - term: Brackets
    for: [n/a]
    meaning: The Monte Carlo standard error, which is how much a number would vary with another seed.
  - term: n/a
    for: [n/a]
    meaning: The method does not give what the measure needs, such as an interval, or too few of its fits succeeded.
