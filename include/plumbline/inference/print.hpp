#pragma once

#include <algorithm>
#include <cstddef>
#include <iomanip>
#include <ostream>
#include <string>

#include "plumbline/data/names.hpp"
#include "plumbline/inference/result.hpp"

namespace plumbline {
namespace detail::analysis {

inline std::string coefficient_table(const Inference& fit) {
  std::size_t widest = 0;
  for (const std::string& name : fit.names) widest = std::max(widest, name.size());
  const auto line = [&](const std::string& name, const auto&... cells) {
    return "  " + name + std::string(widest - name.size(), ' ') +
           (text(std::setw(13), cells) + ...) + '\n';
  };
  const std::string level = rounded(100 * fit.level, 6) + '%';
  const char* const ratio = is_finite(fit.test_degrees_of_freedom) ? "t" : "z";
  std::string table = line("", "estimate", "std. error", ratio, "p", level + " from", "to");
  for (Index j = 0; j < fit.estimates.size(); ++j) {
    table += line(name_of(fit.names, j), statistic_text(fit.estimates[j], 5),
                  statistic_text(fit.standard_errors[j], 4), statistic_text(fit.t_values[j], 4),
                  statistic_text(fit.p_values[j], 3), statistic_text(fit.lower[j], 5),
                  statistic_text(fit.upper[j], 5));
  }
  return table;
}

inline std::string least_squares_lines(const Inference& fit) {
  return report_line("residual deviation", fit.residual_deviation, " on ",
                     statistic_text(fit.residual_degrees_of_freedom, 15), " degrees of freedom") +
         report_line(
             "R^2", statistic_text(fit.r_squared, 6), ", adjusted ",
             statistic_text(fit.adjusted_r_squared, 6),
             fit.has_constant ? " (about the mean)" : " (about 0)",
             is_nan(fit.within_r_squared) ? "" : ", within " + rounded(fit.within_r_squared, 6)) +
         report_line("F", statistic_text(fit.f_statistic, 5), " on ", fit.model_degrees_of_freedom,
                     " and ", statistic_text(fit.test_degrees_of_freedom, 15),
                     " degrees of freedom, p = ", statistic_text(fit.f_p_value, 3));
}

inline std::string generalized_lines(const Inference& fit) {
  const double count = fit.model_degrees_of_freedom;
  const bool is_known = !is_finite(fit.test_degrees_of_freedom);
  return report_line("deviance", rounded(fit.deviance, 8), " on ",
                     statistic_text(fit.residual_degrees_of_freedom, 15),
                     " degrees of freedom; null deviance ", rounded(fit.null_deviance, 8)) +
         report_line("dispersion", fit.dispersion, is_known ? " (assumed)" : " (Pearson's)") +
         report_line("all slopes", HypothesisTest{fit.f_statistic * (is_known ? count : 1), count,
                                                  fit.test_degrees_of_freedom, fit.f_p_value});
}

}  // namespace detail::analysis

/// The summary, with a name of the caller's for the most influential row, such as "line 17".
inline std::ostream& print(std::ostream& out, const Inference& fit, const std::string& row_label) {
  using detail::report_line;
  using detail::analysis::statistic_text;
  const bool is_squared = fit.loss.kind() == Loss::Kind::squared;
  out << detail::text("Inference: ", statistic_text(fit.observations, 15), " observations, ",
                      is_squared ? "" : detail::text(fit.loss, " loss, "),
                      fit.first_stages.empty() ? "" : "two stages, ", fit.covariance,
                      " standard errors\n")
      << detail::analysis::coefficient_table(fit)
      << (is_squared ? detail::analysis::least_squares_lines(fit)
                     : detail::analysis::generalized_lines(fit));
  if (fit.absorption) out << *fit.absorption;
  for (const FirstStage& stage : fit.first_stages)
    out << report_line("first stage", detail::name_of(fit.names, stage.column), ": ", stage.test);
  if (!detail::is_nan(fit.log_likelihood)) {
    out << report_line("log-likelihood", statistic_text(fit.log_likelihood, 8), ", AIC ",
                       statistic_text(fit.aic, 8), ", BIC ", statistic_text(fit.bic, 8));
  }
  const Eigen::VectorXd& inflation = fit.variance_inflation;
  if (inflation.size() > 1 && detail::all_finite(inflation)) {
    const Index worst = std::max_element(inflation.begin(), inflation.end()) - inflation.begin();
    out << report_line("variance inflation", "at most ", statistic_text(inflation[worst], 3),
                       ", for ", detail::name_of(fit.names, worst));
  }
  if (!detail::is_nan(fit.durbin_watson))
    out << report_line("Durbin-Watson", statistic_text(fit.durbin_watson, 3));
  if (const Index worst = fit.most_influential_row; worst >= 0) {
    out << report_line("most influential", row_label, " (Cook's distance ",
                       statistic_text(fit.cooks_distance[worst], 3), ", leverage ",
                       statistic_text(fit.leverage[worst], 3), ')');
  }
  for (const std::string& warning : fit.warnings) out << report_line("warning", warning);
  return out;
}

inline std::ostream& operator<<(std::ostream& out, const Inference& fit) {
  return print(out, fit, detail::text("row ", fit.most_influential_row));
}

}  // namespace plumbline
