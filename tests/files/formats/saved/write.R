kinds <- data.frame(
  id = as.character(c(5L, NA, 100000L)), down = 3:1, site = factor(c("é", NA, "b")), dose = factor(c(10, 20, 10)),
  ill = c(TRUE, NA, FALSE), day = as.Date(c("2020-01-02", NA, "1950-03-04")),
  wait = as.difftime(c(1, 2, NA), units = "weeks"), row.names = c("x", "y", "z")
)
kinds$os <- survival::Surv(4:6, c(1, 0, 1))
kinds$visits <- list(1, 2, 3:4)
kinds$dx <- structure(c(1, 2, 9), labels = c(case = 1, control = 2), na_values = 9, class = "haven_labelled_spss")
saveRDS(kinds, "kinds.rds")

label <- c(0, 1, 1)
X <- matrix(1:6, 3, dimnames = list(NULL, c("p", "q")))
double <- compiler::cmpfun(function(x) 2 * x)
fit <- lm(label ~ X[, 1])
save(label, X, double, fit, file = "vectors.RData", compress = "xz")
train <- test <- data.frame(label, score = c(0.1, 0.5, 0.7))
save(train, label, double, file = "one_frame.RData", compress = "bzip2")
saveRDS(list(train = train, test = test[1:2, ]), "two_frames.rds", ascii = TRUE, version = 2)
saveRDS(1:2e9, "sequence.rds")
