# What the printed tables imply about how they were made. The report shows each with its evidence,
# whose file under errata/ has the `columns` given here.

generators:
  study: ppma
  title: Six tables imply generators other than the printed ones
  text: >-
    The bias of the respondents' mean depends on the generator alone. The printed formulas miss the
    published bias, and formulas calibrated to the tables do not.
  caption: Complete-case bias × 1000 at n = 400.
  columns:
    design: Design
    published: Published
    printed_formula: Printed formula
    calibrated: Calibrated formula
    calibrated_mcse: MCSE

complete-cases:
  study: ppma
  title: The complete-case intervals imply a standard error of s/√n
  text: >-
    Outside scenario 2, the published widths are those of dividing by all n units and not by the r
    respondents. The right intervals are about √2 times as wide.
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
    sample while keeping the original slope g.
  caption: Width × 1000 in table 6a, at n = 400 and λ = ∞.
  columns: {slope: Slope, ciw: Width, mcse: MCSE}

rounded-deviances:
  study: ppl
  title: The mixtures' pD at n = 2000 implies rounded deviances
  text: >-
    Keeping each deviance draw to four significant digits, as WinBUGS prints them, adds
    100/24 = 4.17 to half their variance.
  caption: pD as half the variance of the deviance, when MM2 is true.
  decimals: 1
  columns: {model: Model, published: Published, exact: Exact draws, rounded: Rounded draws}

stuck-chains:
  study: ppl
  title: The rows for MM2 fitted to MM1 imply chains that stay in one mode
  text: >-
    Each shared regression can follow either arm, so the posterior has four modes, and the criteria
    depend on which dominates. A chain that stays in a lesser mode gives a larger deviance.
  caption: MM2 fitted to MM1 at n = 2000.
  columns:
    mode: Dominant mode
    data_sets: Data sets
    deviance: Mean deviance
    gof_t2: T2 GOF
    complexity_t2: T2 complexity
