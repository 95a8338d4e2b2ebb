# Yang and Little's six scenarios. README.md explains the keys.

"1":
  covariates: {X: {distribution: normal}}
  outcome: {terms: {X: 0.5}, sd: 0.8660254037844386}
  nonrespondent_shift: {X: 1}
  proxy: X
  knots: &knots {100: 2, 400: 5}
  cc_divisor: n
  mechanisms:
    A: {lambda: 0, terms: {intercept: 0}, true_mean: 0.25}
    B: {lambda: 1, terms: {intercept: 0}, true_mean: 0.5}
    C: {lambda: .inf, terms: {intercept: 0}, true_mean: 1}

"2":
  covariates: {X: {distribution: gamma, shape: 1, scale: 4}}
  outcome: {terms: {intercept: 10, X: 1}}
  true_mean: 14
  proxy: X
  knots: {100: 1, 400: 3}
  mechanisms:
    A:
      lambda: 0
      link: probit
      terms: {intercept: -1.5, X: 0.5}
      true_method: X
      printed: {scale: 2}
    B:
      lambda: 1
      link: probit
      terms: {intercept: -2.5, X: 0.15, Y: 0.15}
      knots: {100: 1, 400: 2}
      true_method: X + Y
      printed: {terms: {intercept: -4, X: 0.5, Y: 0.5}, scale: 2}
    C:
      lambda: .inf
      link: probit
      terms: {intercept: -3.5, Y: 0.25}
      true_method: "Y"
      printed: {terms: {intercept: -6.5, Y: 0.5}, scale: 2}

"3":
  covariates:
    Z1: {distribution: normal}
    Z2: {distribution: normal}
    Z3: {distribution: normal}
  outcome: {terms: {intercept: 15, Z1: 1, Z2: 2, Z3: 1}}
  true_mean: 15
  knots: *knots
  cc_divisor: n
  bootstrap_slope: fixed
  mechanisms:
    A: {lambda: 0, terms: {Z1: 0.5, Z2: 1, Z3: 0.5}}
    B: {lambda: 1, terms: {intercept: -3.5, Z1: 0.245, Z2: 0.4875, Z3: 0.245, Y: 0.25}}
    C: {lambda: .inf, terms: {intercept: -7.5, Y: 0.5}}
    D: {terms: {Z2: 2}}
    E: {terms: {intercept: -7.5, Z2: 1, Y: 0.5}}

"4":
  covariates:
    Z1: {distribution: normal}
    Z2: {distribution: gamma, shape: 1, scale: 1}
    Z3: {distribution: binomial, n: 1, p: 0.5}
  outcome: {terms: {intercept: 10, Z1: 1, Z2: 4, Z3: 1}}
  true_mean: 14.5
  knots: *knots
  cc_divisor: n
  bootstrap_slope: fixed
  mechanisms:
    A: {lambda: 0, terms: {intercept: -2, Z1: 0.5, Z2: 2, Z3: 0.5}}
    B: {lambda: 1, terms: {intercept: -4.5, Z1: 0.245, Z2: 0.975, Z3: 0.245, Y: 0.25}}
    C: {lambda: .inf, terms: {intercept: -7, Y: 0.5}}
    D: {terms: {intercept: -1, Z2: 1}}
    E:
      terms: {intercept: -4, Z2: 0.25, Y: 0.25}
      printed: {terms: {intercept: -4, Z2: 0.5, Y: 0.25}}

"5":
  covariates:
    Z1: {distribution: normal}
    Z2: {distribution: normal}
  outcome: {terms: {intercept: 10, Z1: 1, Z2: 1, Z2*Z2: 2}}
  true_mean: 12
  knots: *knots
  cc_divisor: n
  bootstrap_slope: fixed
  mechanisms:
    A: {lambda: 0, terms: {intercept: -1, Z1: 0.5, Z2: 0.5, Z2*Z2: 1}}
    B: {lambda: 1, terms: {intercept: -3, Z1: 0.2425, Z2: 0.2425, Z2*Z2: 0.4875, Y: 0.25}}
    C: {lambda: .inf, terms: {intercept: -6, Y: 0.5}}
    D: {terms: {Z2: 4}}
    E: {terms: {intercept: -5.5, Z2: 2, Y: 0.5}}

"6":
  covariates:
    Z1: {distribution: normal}
    Z2: {distribution: normal}
  outcome: {terms: {intercept: 20, Z1: 1, Z2: 1, Z1*Z2: 2}}
  true_mean: 20
  knots: *knots
  cc_divisor: n
  bootstrap_slope: fixed
  mechanisms:
    A: {lambda: 0, terms: {Z1: 1, Z2: 1, Z1*Z2: 2}}
    B:
      lambda: 1
      terms: {intercept: -5, Z1: 0.245, Z2: 0.245, Z1*Z2: 0.49, Y: 0.25}
      printed: {terms: {intercept: -20, Z1: 0.98, Z2: 0.98, Z1*Z2: 1.96, Y: 1}}
    C:
      lambda: .inf
      terms: {intercept: -10, Y: 0.5}
      printed: {terms: {intercept: -20, Y: 1}}
    D: {terms: {Z2: 5}}
    E: {terms: {intercept: -10, Z2: 2.5, Y: 0.5}}
