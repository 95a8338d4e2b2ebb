# The numbers that R's mmrm and survey give for the example data.
#
#     Rscript tests/reference/r_packages.R    # in the checkout; writes tests/data/r-packages.json
#
# conda-forge has all that it needs: r-mmrm, r-survey and r-jsonlite.

library(mmrm)
suppressPackageStartupMessages(library(survey))

# Drug minus placebo at week 8 of examples/depression.csv.

trial <- transform(read.csv("examples/depression.csv"),
  patient = factor(patient), arm = factor(arm, c("placebo", "drug")),
  site = factor(site), week = relevel(factor(week), "8")
)

last_effect <- function(formula) {
  tight <- list(reltol = 1e-14, maxit = 1000)
  fit <- function(...) mmrm(formula, trial, optimizer = "BFGS", optimizer_control = tight, ...)
  reml <- fit(method = "Kenward-Roger", vcov = "Kenward-Roger-Linear")
  row <- summary(reml)$coefficients["armdrug", ]
  list(estimate = row[[1]], se = row[[2]], df = row[[3]], ml = coef(fit(reml = FALSE))[["armdrug"]])
}

effects <- list(
  shared = last_effect(score ~ (arm + baseline) * week + us(week | patient)),
  by_visit = last_effect(score ~ (arm + baseline + sex + site) * week + us(week | patient)),
  constant = last_effect(score ~ (arm + baseline) * week + sex + site + us(week | patient)),
  # With a covariance by arm, each arm has its own slopes on the baseline too.
  by_arm = last_effect(score ~ arm * I(baseline - mean(baseline)) * week + us(week | arm / patient))
)

# The mean income in examples/adults.csv: of complete cases, and by maximum likelihood at phi = 0.5.

adults <- read.csv("examples/adults.csv")

ml <- function(weights, data) {
  seen <- !is.na(data$income)
  z <- model.matrix(~ age + sex, data)
  x <- drop(z %*% lm.wfit(z[seen, ], data$income[seen], weights[seen])$coefficients)
  moments <- cov.wt(cbind(x, data$income)[seen, ], weights[seen], method = "ML")
  # At phi = 0.5, the estimate moves by as many SDs as the proxy does.
  shift <- (weighted.mean(x, weights) - moments$center[[1]]) / sqrt(moments$cov[1, 1])
  moments$center[[2]] + shift * sqrt(moments$cov[2, 2])
}

means <- function(design) {
  cc <- svymean(~income, design, na.rm = TRUE)
  replicated <- if (inherits(design, "svyrep.design")) design else as.svrepdesign(design, "JKn", mse = TRUE)
  modelled <- withReplicates(replicated, ml)
  unname(c(coef(cc), SE(cc), coef(modelled), SE(modelled)))
}

stratified <- function(data = adults, ...) {
  svydesign(~psu, strata = ~stratum, weights = ~weight, nest = TRUE, data = data, ...)
}

with_replicates <- function(type, ...) {
  half <- function(r) with(adults, (stratum * r + stratum %/% 3 * (r %/% 2) + (psu == 1)) %% 2)
  columns <- (1.7 - 1.4 * sapply(1:16, half)) * adults$weight
  means(svrepdesign(data = adults, weights = ~weight, repweights = columns, type = type, mse = TRUE, ...))
}

lonely <- function(rule) {
  earlier <- options(survey.lonely.psu = rule)
  on.exit(options(earlier))
  cc <- svymean(~income, stratified(subset(adults, stratum > 1 | psu == 1)), na.rm = TRUE)
  unname(c(coef(cc), SE(cc)))
}

by_sex <- svyby(~income, ~sex, stratified(), svymean, na.rm = TRUE, covmat = TRUE)
difference <- svycontrast(by_sex, c(-1, 1))

surveys <- list(
  stratified = means(stratified()),
  fpc = means(stratified(fpc = ~ I(4 + stratum %% 5))),
  brr = with_replicates("BRR"),
  fay = with_replicates("Fay", rho = 0.3),
  sdr = with_replicates("successive-difference"),
  jackknife = with_replicates("JK1", scale = 15 / 16),
  bootstrap = with_replicates("bootstrap"),
  adjust = lonely("adjust"),
  certainty = lonely("certainty"),
  by_sex = unname(c(rbind(coef(by_sex), SE(by_sex)), coef(difference), SE(difference))),
  df = degf(stratified())
)

versions <- lapply(c(mmrm = "mmrm", survey = "survey"), function(name) format(packageVersion(name)))
jsonlite::write_json(list(versions = versions, mmrm = effects, survey = surveys),
  "tests/data/r-packages.json",
  auto_unbox = TRUE, digits = 12, pretty = TRUE
)
