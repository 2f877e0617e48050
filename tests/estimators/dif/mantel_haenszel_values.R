# Makes mantel_haenszel_values.json from the data sets of `example` in test_mantel_haenszel.py,
# each saved with its groups as the first column, and no header:
# Rscript mantel_haenszel_values.R complete.csv booklets.csv three_groups.csv
by_item <- function(path) {
  data <- read.csv(path, header = FALSE)
  y <- data[-1]
  booklet <- apply(is.na(y), 1, paste, collapse = "")
  rows <- sapply(7:9, function(item) {
    stratum <- paste(booklet, rowSums(y[c(1:6, item)], na.rm = TRUE))
    used <- !is.na(y[[item]]) & ave(data[[1]], stratum, FUN = length) > 1
    test <- mantelhaen.test(data[used, 1], 1 - y[used, item], stratum[used], correct = FALSE)
    numbers <- c(test$statistic, test$parameter, test$p.value, test$estimate, test$conf.int)
    paste(signif(numbers, 10), collapse = ", ")
  })
  sprintf(' "%s": [\n  [%s]\n ]', sub(".csv", "", basename(path)), paste(rows, collapse = "],\n  ["))
}
cat("{\n", paste(sapply(commandArgs(TRUE), by_item), collapse = ",\n"), "\n}\n", sep = "")
