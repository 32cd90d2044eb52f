# The peers of linear_peers.py that live in R: glmnet's lasso path, and quantreg's "pfn".

folder <- Sys.getenv("PLUMBLINE_EXCHANGE")
arguments <- commandArgs(trailingOnly = TRUE)

given <- function(file, type = "double") {
  path <- file.path(folder, file)
  readBin(path, type, file.size(path))
}

shape <- given("X.shape", "integer")
x <- if (file.exists(file.path(folder, "X.starts"))) {
  Matrix::sparseMatrix(j = given("X.indices", "integer"), p = given("X.starts", "integer"),
                       x = given("X.values"), dims = shape, index1 = FALSE)
} else {
  matrix(given("X.values"), shape[1], byrow = TRUE)
}
y <- given("y.values")

if (arguments[1] == "glmnet") {
  family <- if (arguments[2] == "logistic") "binomial" else "gaussian"
  lambda <- given("lassos.values") / shape[1]
  work <- function() glmnet::glmnet(x, y, family, lambda = lambda, standardize = FALSE)
  coefficients <- function(fit) c(fit$beta[, ncol(fit$beta)], fit$a0[ncol(fit$beta)])
} else {
  x <- cbind(x, 1)
  tau <- given("parameter.values")
  work <- function() suppressWarnings(quantreg::rq.fit(x, y, tau, method = "pfn"))
  coefficients <- function(fit) fit$coefficients
}

fit <- work()  # Loads the package.
seconds <- Inf
deadline <- Sys.time() + 0.5
repeat {
  start <- Sys.time()
  fit <- work()
  seconds <- min(seconds, as.double(Sys.time() - start, units = "secs"))
  if (Sys.time() > deadline) break
}
writeBin(seconds, file.path(folder, "answers", "seconds"))
writeBin(as.double(coefficients(fit)), file.path(folder, "answers", "coefficients"))
