# fixest for peers_fixed_effects.cpp: two threads, its default tolerance, singletons kept.

folder <- Sys.getenv("PLUMBLINE_EXCHANGE")

given <- function(name) {
  read <- function(suffix, type) {
    path <- file.path(folder, paste0(name, suffix))
    readBin(path, type, file.size(path))
  }
  matrix(read(".values", "double"), read(".shape", "integer")[1], byrow = TRUE)
}

x <- given("X")
labels <- given("labels")
storage.mode(labels) <- "integer"
colnames(x) <- paste0("x", seq_len(ncol(x)))
colnames(labels) <- paste0("f", seq_len(ncol(labels)))
rows <- data.frame(y = given("y")[, 1], x, labels)
formula <- as.formula(paste("y ~", paste(colnames(x), collapse = "+"),
                            "|", paste(colnames(labels), collapse = "+")))

fixest::setFixest_nthreads(2)
estimator <- if (commandArgs(trailingOnly = TRUE)[1] == "poisson") fixest::fepois else fixest::feols
work <- function(data) estimator(formula, data, vcov = "iid", fixef.rm = "none", notes = FALSE)

invisible(fixest::feols(mpg ~ wt | cyl, mtcars))  # Loads the package.
seconds <- Inf
deadline <- Sys.time() + 1.5
repeat {
  start <- Sys.time()
  fit <- work(rows)
  seconds <- min(seconds, as.double(Sys.time() - start, units = "secs"))
  if (Sys.time() > deadline) break
}
answer <- function(name, values) writeBin(as.double(values), file.path(folder, "answers", name))
answer("seconds", seconds)
answer("estimates", coef(fit))
answer("errors", fixest::se(fit))
