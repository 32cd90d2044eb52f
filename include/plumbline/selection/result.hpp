#pragma once

#include <Eigen/Core>
#include <cmath>
#include <iomanip>
#include <limits>
#include <ostream>
#include <string>
#include <vector>

#include "plumbline/core/numbers.hpp"
#include "plumbline/core/status.hpp"
#include "plumbline/core/text.hpp"
#include "plumbline/core/warning.hpp"
#include "plumbline/selection/options.hpp"

namespace plumbline {

/// How well models predict rows that they were not fitted to. Whatever depends on a fit that was
/// interrupted is NaN. A row that is never held out is in fold -1, and its values are 0.
struct CrossValidation {
  double score = 0;
  Eigen::VectorXd fold_scores{};      ///< Each R^2 is against the variance of all the held rows.
  Eigen::VectorXd predictions{};      ///< For each row, by the model that did not see it.
  std::vector<Index> folds{};         ///< Of each row.
  Status status = Status::converged;  ///< `converged` only if every fit did.
  Warnings warnings{};
  Score::Kind scored_by = Score::Kind::automatic;
  double standard_error = 0;  ///< Of the score, from the spread of the folds.
  /// Each row's `decision_function`. It is NaN where it concerns a class that the fit never saw.
  DenseMatrix decision_values{};
  DenseMatrix probabilities{};  ///< A column for each of the classes, if the model has any.
  Eigen::VectorXd classes{};    ///< The labels of a classifier, ascending.
};

namespace detail::selection {

inline constexpr double no_score = std::numeric_limits<double>::quiet_NaN();

inline std::string score_text(double score) {
  if (is_nan(score)) return "-";
  const bool is_moderate = score == 0 || (std::abs(score) >= 0.01 && std::abs(score) < 1000);
  return is_moderate ? text(std::fixed, std::setprecision(4), score) : rounded(score);
}

/// What a fit makes of the rows that it did not see: nothing, if it was interrupted.
struct HeldOut {
  Status status = Status::converged;
  Eigen::VectorXd values{};
  DenseMatrix decision_values{};
  DenseMatrix probabilities{};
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
      << report_line("score", detail::selection::score_text(result.score), " (", result.scored_by,
                     ")")
      << report_line("standard error", detail::selection::score_text(result.standard_error))
      << report_line("by fold", scores);
  for (const std::string& warning : result.warnings) out << report_line("warning", warning);
  return out;
}

}  // namespace plumbline
