#pragma once

#include <Eigen/Core>
#include <iomanip>
#include <limits>
#include <ostream>
#include <string>
#include <vector>

#include "plumbline/core/numbers.hpp"
#include "plumbline/core/status.hpp"
#include "plumbline/core/text.hpp"
#include "plumbline/core/warning.hpp"

namespace plumbline {

/// How well models predict rows that they were not fitted to. A score is the accuracy of a
/// classifier or the R^2 of a regression, with each row weighted as it is in the fit. Whatever
/// depends on a fit that was interrupted is NaN.
struct CrossValidation {
  double score = 0;
  Eigen::VectorXd fold_scores{};      ///< Each R^2 is against the variance of all of y.
  Eigen::VectorXd predictions{};      ///< For each row, by the model that did not see it.
  std::vector<Index> folds{};         ///< Of each row. At weight 0 it is -1, and the prediction 0.
  Status status = Status::converged;  ///< `converged` only if every fit did.
  Warnings warnings{};
};

namespace detail::selection {

inline constexpr double no_score = std::numeric_limits<double>::quiet_NaN();

inline std::string score_text(double score) {
  return is_nan(score) ? "-" : text(std::fixed, std::setprecision(4), score);
}

using detail::merge_status;
using detail::was_interrupted;

/// What a fit makes of the rows that it did not see: nothing, if it was interrupted.
struct HeldOut {
  Status status = Status::converged;
  Eigen::VectorXd values{};
};

}  // namespace detail::selection

inline std::ostream& operator<<(std::ostream& out, const CrossValidation& result) {
  using detail::report_line;
  std::string scores;
  for (Index fold = 0; fold < result.fold_scores.size(); ++fold) {
    scores += (fold > 0 ? " " : "") + detail::selection::score_text(result.fold_scores[fold]);
  }
  out << "Cross-validation\n"
      << report_line("status", result.status)
      << report_line("score", detail::selection::score_text(result.score))
      << report_line("by fold", scores);
  for (const std::string& warning : result.warnings) out << report_line("warning", warning);
  return out;
}

}  // namespace plumbline
