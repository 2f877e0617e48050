# Reads responses as CSV, and prints the 2PL's estimates as JSON.
suppressPackageStartupMessages(library(mirt))

fit <- mirt(read.csv(file("stdin")), 1, "2PL", SE = TRUE, verbose = FALSE)
items <- head(coef(fit, IRTpars = TRUE, printSE = TRUE), -1)
pick <- function(row, column) unname(sapply(items, function(x) if (row <= nrow(x)) x[row, column] else NA))

cat(jsonlite::toJSON(
  list(
    alpha = pick(1, "a"), alpha_se = pick(2, "a"),
    beta = pick(1, "b"), beta_se = pick(2, "b"),
    converged = extract.mirt(fit, "converged"),
    loglik = extract.mirt(fit, "logLik")
  ),
  auto_unbox = TRUE, digits = NA, na = "null"
))
