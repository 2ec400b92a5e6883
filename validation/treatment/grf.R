# Fits a forest of grf to each trial in a folder, and writes the arm that it gives each new patient.
# The arguments are the folder, the number of trees, and for a censored outcome its horizon and scale.
arguments <- commandArgs(trailingOnly = TRUE)
for (path in list.files(arguments[1], "csv$", full.names = TRUE)) {
  rows <- read.csv(path)
  x <- as.matrix(rows[, !(names(rows) %in% c("arm", "outcome", "event"))])
  seen <- !is.na(rows$arm)
  trial <- rows[seen, ]
  shared <- list(X = x[seen, ], Y = trial$outcome, num.trees = as.integer(arguments[2]), num.threads = 1, seed = 1)
  forest <- if ("event" %in% names(rows)) {
    do.call(grf::causal_survival_forest, c(shared, list(
      W = trial$arm, D = trial$event, W.hat = mean(trial$arm), horizon = as.numeric(arguments[3]),
      target = if (arguments[4] == "mean") "RMST" else "survival.probability"
    )))
  } else if (max(trial$arm) > 1) {
    shares <- as.vector(prop.table(table(trial$arm)))
    do.call(grf::multi_arm_causal_forest, c(shared, list(W = factor(trial$arm), W.hat = shares)))
  } else {
    do.call(grf::causal_forest, c(shared, list(W = trial$arm, W.hat = mean(trial$arm))))
  }
  over_arm_0 <- matrix(predict(forest, x[!seen, ], num.threads = 1)$predictions, nrow = sum(!seen))
  write(max.col(cbind(0, over_arm_0), "first") - 1, paste0(path, ".arms"), ncolumns = 1)
}
