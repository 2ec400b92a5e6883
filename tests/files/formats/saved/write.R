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

zoned <- data.frame(t = as.POSIXct(c("2020-01-01 00:30", "2020-07-01 00:00", NA), tz = "Europe/Amsterdam"), row.names = 101:103)
zoned$sex <- structure(c("m", "f", "x"), labels = c(male = "m"), na_values = "x", class = "haven_labelled_spss")
saveRDS(zoned, "zoned.rds")

# Promises, compiled code with repeated parts, raw bytes, an attached package, and very many objects.
models <- list2env(setNames(as.list(1:1200), paste0("n", 1:1200)))
models$train <- train
models$family <- (function(link) function() link)("logit")
models$compiled <- compiler::cmpfun(function(x, ...) switch(x, a = function(y = 1) y, b = for (i in x) x[[i]] <- -i))
models$packed <- structure(as.raw(1:9), class = "booster")
models$places <- structure(list(.BaseNamespaceEnv, as.environment("package:stats")), class = "places")
save(list = ls(models), envir = models, file = "models.RData", compress = "xz")
save(list = c("packed", "compiled", "train"), envir = models, file = "models_ascii.RData", ascii = TRUE, compress = "xz")
