# Fits grf's causal forest to each trial in a folder, and writes the arm that it gives each new patient.
arguments <- commandArgs(trailingOnly = TRUE)
for (path in list.files(arguments[1], "csv$", full.names = TRUE)) {
  rows <- read.csv(path)
  x <- as.matrix(rows[, !(names(rows) %in% c("arm", "outcome"))])
  seen <- !is.na(rows$arm)
  forest <- grf::causal_forest(
    x[seen, ], rows$outcome[seen], rows$arm[seen],
    W.hat = mean(rows$arm[seen]), num.trees = as.integer(arguments[2]), num.threads = 1, seed = 1
  )
  benefit <- predict(forest, x[!seen, ], num.threads = 1)$predictions
  write(as.integer(benefit > 0), paste0(path, ".arms"), ncolumns = 1)
}
