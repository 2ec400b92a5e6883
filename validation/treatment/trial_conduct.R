# Prints a line of numbers for each table in a folder. The arguments are the task, the folder and a horizon.
arguments <- commandArgs(trailingOnly = TRUE)

# grf's average effect, its standard error, and the p-value of its test for a varying effect.
forest <- function(rows) {
  x <- as.matrix(rows[, grep("^(x|site)", names(rows))])
  known <- if (!is.null(rows$ward)) mean(rows$arm)
  fit <- grf::causal_forest(
    x, rows$outcome, rows$arm, W.hat = known, clusters = rows$ward, num.trees = 500, num.threads = 1, seed = 1
  )
  c(suppressWarnings(grf::average_treatment_effect(fit)), grf::test_calibration(fit)[2, 4])
}

# For each arm: each event's incidence with its standard error, and the mean time since recovery.
incidence <- function(rows) {
  horizon <- as.numeric(arguments[3])
  rows$status <- factor(rows$status, c("lost", "recovered", "dead"))
  sapply(0:1, function(code) {
    fit <- survival::survfit(survival::Surv(outcome, status) ~ 1, rows[rows$arm == code, ])
    at <- summary(fit, times = horizon, rmean = horizon)
    c(at$pstate[2], at$std.err[2], at$pstate[3], at$std.err[3], at$table["recovered", "rmean"])
  })
}

for (path in list.files(arguments[2], full.names = TRUE)) {
  cat(sprintf("%.12g", get(arguments[1])(read.csv(path))), "\n")
}
