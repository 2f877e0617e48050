# Makes peer_values.json from the data sets of factor_data.py, saved with columns x0, x1, ...:
# Rscript peer_values.R binary.csv binary_missing.csv ordinal.csv ordinal_missing.csv
library(lavaan)
library(mirt)
data <- setNames(lapply(commandArgs(TRUE), read.csv),
                 c("binary", "binary_missing", "ordinal", "ordinal_missing"))

by_lavaan <- function(y, estimator, model, ...) {
  fit <- cfa(model, y, ordered = TRUE, std.lv = TRUE, estimator = estimator,
             missing = if (anyNA(y)) "pairwise" else "listwise", ...)
  p <- parTable(fit)
  p <- p[p$free > 0, ]
  p <- p[order(match(p$op, c("=~", "~~", "|"))), ]
  list(est = p$est, se = p$se, chisq_scaled = lavInspect(fit, "test")$scaled.shifted$stat,
       srmr = if (estimator != "PML") unname(fitMeasures(fit, "srmr")))
}
by_mirt <- function(y) {
  fit <- mirt(y[rowSums(!is.na(y)) > 0, ], 1, "2PL", SE = TRUE, TOL = 1e-8,
              technical = list(NCYCLES = 20000), verbose = FALSE)
  items <- coef(fit, printSE = TRUE, IRTpars = TRUE)[seq_along(y)]
  part <- function(row) c(t(sapply(items, function(item) item[row, c("a", "b")])))
  list(est = part("par"), se = part("SE"))
}
one <- "f =~ x0 + x1 + x2 + x3 + x4 + x5"
three <- "f =~ x0 + x1 + x2 + x3; g =~ x3 + x4 + x5; h =~ x6 + x7 + x8; f ~~ 0*h"
values <- c(
  lapply(data[1:2], function(y) list(
    ulsmv = by_lavaan(y, "ULSMV", one, parameterization = "theta"),
    wlsmv = by_lavaan(y, "WLSMV", one, parameterization = "theta"), mml = by_mirt(y))),
  lapply(data[3:4], function(y) list(
    ulsmv = by_lavaan(y, "ULSMV", three), wlsmv = by_lavaan(y, "WLSMV", three),
    pairwise = by_lavaan(y, "PML", three, test = "none"))))
jsonlite::write_json(values, "peer_values.json", digits = 6, auto_unbox = TRUE, null = "null")
