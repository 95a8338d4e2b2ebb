# What the printed tables imply about how they were made. The report shows each with its evidence,
# whose file under errata/ has the `columns` given here. A `departure` is as in choices.yaml; `where`
# may also name a field of the table's design.

generators:
  study: ppma
  title: Six tables imply generators other than the printed ones
  text: >-
    A generator is the formula for the log odds (or probit) that Y is missing, and the bias of the respondents'
    mean depends on it alone. The printed formulas miss the published bias, and formulas calibrated to
    the tables do not. X, Z1 and Z2 are the scenarios' covariates.
  caption: The two formulas, and the complete-case bias × 1000 at n = 400.
  labels: 3
  columns:
    design: Design
    printed_terms: Printed formula
    calibrated_terms: Calibrated formula
    published: Published bias
    printed_formula: By printed
    calibrated: By calibrated
    calibrated_mcse: MCSE

complete-cases:
  study: ppma
  title: The complete-case intervals imply a standard error of s/√n
  text: >-
    Outside scenario 2, the published widths are those of dividing by all n units and not by the r
    respondents. The right intervals are about √2 times as wide.
  departure:
    where: {method: [CC], cc_divisor: [n]}
    text: CC's standard error is s/√n, as the published tables imply; the right one divides by the respondents.
  caption: Width × 1000 and non-coverage in 1000, at n = 400.
  columns:
    design: Design
    published_ciw: Published width
    right_ciw: Width by s/√r
    published_noncoverage: Published non-coverage
    right_noncoverage: Non-coverage by s/√r

bootstrap-slope:
  study: ppma
  title: The PPMA-ML widths imply a bootstrap that keeps its slope fixed
  text: >-
    In scenarios 3 to 6, the published widths are those of refitting the proxy in each bootstrap
    sample while keeping the original g, the slope that turns the nonrespondents' shift in the proxy
    into a shift in Y. That leaves out the uncertainty of g.
  departure:
    where: {method: [PPMA-ML], bootstrap_slope: [fixed]}
    text: PPMA-ML's bootstrap keeps its slope fixed, as the published tables imply.
  caption: Width × 1000 in table 6a, at n = 400 and λ = ∞.
  columns: {slope: Slope, ciw: Width, mcse: MCSE}

spline-prior:
  study: ppma
  title: S-PPMA's widths fit priors of 10⁻⁴ better than the printed 10⁻⁵
  text: >-
    The supplement gives both of the spline's variances the prior InvGamma(ε, ε) with ε = 10⁻⁵. The
    tables fit ε = 10⁻⁴ better, which is what “10e-5” means in a program. No one table separates the
    two. But the printed prior gives too narrow an interval in nearly all, which the last row sums up.
    This assumes our knots, which the supplement does not give either. The settings ppma.spline_prior
    and ppma.knots try others.
  caption: >-
    S-PPMA's width × 1000 at n = 400 and λ = 0, where the hot deck plays no part, in the 15 tables
    that were not used to choose the prior or the knots. The last row has the mean widths, and the sum
    of the z over √15, which is standard normal under the right prior.
  decimals: 1
  columns:
    design: Design
    published: Published
    printed_prior: ε = 10⁻⁵
    printed_prior_z: z
    implied_prior: ε = 10⁻⁴
    implied_prior_z: z

rounded-deviances:
  study: ppl
  title: The mixtures' pD at n = 2000 implies rounded deviances
  text: >-
    Keeping each deviance draw to four significant digits, as WinBUGS prints them, adds
    100/24 = 4.17 to half their variance, and so to pD and DIC. Table S.3's caption also gives this
    sample size as 20000.
  departure:
    where: {table: [S.3], "n": [2000], truth: [SM0, MM1, MM2], model: [MM1, MM2]}
    text: >-
      At n = 2000, the mixtures' pD and DIC are about 4 below the published ones on purpose: those imply
      rounded deviances.
  caption: pD as half the variance of the deviance.
  decimals: 1
  labels: 2
  columns:
    truth: Truth
    model: Model
    published: Published
    reproduced: Exact draws
    z: z
    as_printed: Rounded draws
    as_printed_z: z

stuck-chains:
  study: ppl
  title: The rows for MM2 fitted to MM1 are consistent with chains held in one mode
  text: >-
    Each of MM2's two shared regressions can follow either arm and leave the other a huge SD, so the
    posterior has four modes. A single-site Gibbs chain, as WinBUGS runs, never leaves the one that
    it finds. The tables are matched when each replication is held in one mode. That is a possible
    cause and not a proven one: the modes' shares are calibrated to those tables, and no natural start
    that we tried gave them.
  departure:
    where: {table: [S.3, S.7, S.8, S.9], truth: [MM1], "n": [50, 100, 2000], model: [MM2]}
    text: >-
      MM2 under MM1 departs from the published values on purpose: it covers all the posterior's modes,
      and those values are consistent with chains held in one.
  caption: MM2 fitted to MM1.
  decimals: 1
  labels: 2
  columns:
    "n": "n"
    number: Number
    published: Published
    reproduced: All modes
    z: z
    as_printed: One mode
    as_printed_z: z
