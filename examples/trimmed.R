# A trimmed mean of the outcomes on standard input, with its bootstrap standard error.
set.seed(as.integer(commandArgs(TRUE)))
y <- scan(file("stdin"), quiet = TRUE)
estimate <- function(y) mean(y, trim = 0.1)
cat(format(c(estimate(y), sd(replicate(200, estimate(sample(y, replace = TRUE))))), digits = 17))
