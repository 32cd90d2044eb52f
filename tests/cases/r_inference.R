# Writes r_inference.json, from the top of the repository. Needs sandwich, lmtest, car, AER, statmod,
# mgcv and fixest.
suppressMessages({library(sandwich); library(lmtest); library(car); library(AER); library(fixest)})
d <- read.csv("samples/us_macro.csv")
d <- transform(d, shift = log(cpi) / 4, cycle = (seq_along(year) - 1) %% 11, one = 1,
               q2 = +(quarter == 2), q3 = +(quarter == 3), q4 = +(quarter == 4))
lines <- c()
put <- function(key, values) {
  lines <<- c(lines, sprintf('  "%s": [%s]', key, paste(sprintf("%.13g", values), collapse = ", ")))
}
last <- function(v) c(v[-1], v[1])  # The intercept goes last.
se <- function(V) last(sqrt(diag(V)))
settled <- function(formula, family, data) {
  fit <- NULL
  for (round in 1:30) fit <- glm(formula, family, data, weights = w, start = coef(fit))
  fit
}
families <- list(squared = gaussian(), logistic = binomial(), poisson = poisson(),
                 gamma = Gamma("log"), tweedie = statmod::tweedie(1.4, 0))
targets <- with(d, list(squared = realint, logistic = +(realint > 1), poisson = floor(abs(realint)),
                        gamma = realinv, tweedie = pmax(realint, 0)))

for (loss in names(families)) for (kind in c("plain", "counts", "precisions")) {
  e <- transform(d, y = targets[[loss]], w = if (kind == "precisions") quarter else 1)
  if (kind == "counts") e <- e[rep(seq_len(nrow(e)), e$quarter), ]
  fit <- settled(y ~ unemp + infl + pop + offset(shift), families[[loss]], e)
  key <- function(name) paste(loss, kind, name)
  s <- summary(fit)
  put(key("estimates"), last(coef(fit)))
  put(key("classical"), se(vcov(fit)))
  put(key("p"), last(coef(s)[, 4]))
  put(key("hc1"), se(vcovHC(fit, "HC1")))
  put(key("hc3"), se(vcovHC(fit, "HC3")))
  put(key("clustered"), se(vcovCL(fit, e$year, type = "HC1")))
  null <- settled(y ~ offset(shift), families[[loss]], e)
  put(key("deviances"), c(deviance(fit), deviance(null), s$dispersion))
  # R's logLik takes the weights of a Poisson or gamma fit for counts, and has no Tweedie density.
  mu <- fitted(fit)
  phi <- deviance(fit) / nrow(e) / e$w
  put(key("log_likelihood"), switch(loss,
    poisson = sum(dpois(e$w * e$y, e$w * mu, log = TRUE)),
    gamma = sum(dgamma(e$y, 1 / phi, scale = mu * phi, log = TRUE)),
    tweedie = sum(mapply(function(...) mgcv::ldTweedie(...)[1], e$y, mu, p = 1.4, phi = phi)),
    logLik(fit)))
  if (kind != "plain") next
  if (loss != "tweedie") put(key("criteria"), c(AIC(fit), BIC(fit)))
  put(key("newey_west"), se(NeweyWest(fit, 3, prewhite = FALSE)))
  put(key("cooks_distance"), cooks.distance(fit)[1:3])
  put(key("variance_inflation"), vif(fit))
  known <- loss %in% c("logistic", "poisson")
  at <- predict(fit, e[1:2, ], se.fit = TRUE)
  half <- at$se.fit * qt(0.975, if (known) Inf else df.residual(fit))
  put(key("intervals"), fit$family$linkinv(c(at$fit - half, at$fit + half)))
  small <- settled(y ~ unemp + offset(shift), families[[loss]], e)
  a <- anova(small, fit, test = if (known) "Chisq" else "F")
  put(key("nested"), c(if (known) a$Deviance[2] else a$F[2], a[2, ncol(a)]))
  if (loss != "tweedie") put(key("ratio"), unlist(lrtest(small, fit)[2, 4:5]))
  h <- linearHypothesis(fit, c("unemp + 2 * infl = 0.1", "(Intercept) + 200 * pop = 1"),
                        vcov. = vcovCL(fit, e$year, type = "HC1"), test = if (known) "Chisq" else "F")
  put(key("restrictions"), h[2, 3])
}

fit <- lm(realint ~ unemp + infl + q2 + q3 + q4, d)
put("term", unlist(linearHypothesis(fit, c("q2", "q3", "q4"))[2, 5:6]))
put("term hc3", unlist(linearHypothesis(fit, c("q2", "q3", "q4"), white.adjust = "hc3")[2, 3:4]))
put("term inflation", vif(lm(realint ~ pop + cbind(unemp, infl) + tbilrate, d))[2, 1])

two_way <- function(fit) c(last(fixest::se(fit)), last(pvalue(fit)))
put("two-way squared", two_way(feols(realint ~ unemp + infl, d, vcov_cluster(~ year + cycle, vcov_fix = FALSE))))
d$y <- targets$poisson
put("two-way poisson", two_way(fepois(y ~ unemp + infl, d, vcov = vcov_cluster(~ year + cycle, vcov_fix = FALSE), glm.tol = 1e-11)))

covariances <- list(classical = vcov, hc1 = function(f) vcovHC(f, type = "HC1"),
                    newey_west = function(f) NeweyWest(f, 3, prewhite = FALSE),
                    clustered = function(f) vcovCL(f, d$year, type = "HC1"))
fit <- ivreg(realint ~ unemp + infl + pop | tbilrate + m1 + cpi + pop, data = d, weights = quarter)
put("two-stage estimates", c(last(coef(fit)), summary(fit)$r.squared, summary(fit)$sigma))
first <- lm(infl ~ tbilrate + m1 + cpi + pop, d, weights = quarter)
for (name in names(covariances)) {
  put(paste("two-stage", name), c(se(covariances[[name]](fit)),
      linearHypothesis(first, c("tbilrate", "m1", "cpi"), vcov. = covariances[[name]](first))$F[2]))
}
# With the leverages of the second stage. The first-stage F comes last, as above.
H <- model.matrix(fit, component = "projected") * sqrt(d$quarter)
scores <- H * sqrt(d$quarter) * (d$realint - fitted(fit)) / (1 - hat(H, intercept = FALSE))
put("two-stage hc3", c(se(crossprod(scores %*% solve(crossprod(H)))),
    linearHypothesis(first, c("tbilrate", "m1", "cpi"), vcov. = vcovHC(first, "HC3"))$F[2]))

s <- summary(lm(realint ~ unemp + infl, tail(d, 40), weights = quarter))
put("rolling", c(last(coef(s)[, 2]), s$r.squared, s$adj.r.squared, s$sigma))
s <- summary(lm(realint ~ 0 + unemp + infl, d))
put("recursive", c(coef(s)[, 2], 0, s$r.squared, s$adj.r.squared, s$sigma))

writeLines(c("{", paste(lines, collapse = ",\n"), "}"), "tests/cases/r_inference.json")
