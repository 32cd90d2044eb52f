#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "plumbline/linear/model/results.hpp"
#include "plumbline/selection/result.hpp"

namespace plumbline {

/// The penalties to try, in every combination. A list that is left empty stands for the option's
/// own value; if both are, the lassos are those of `lasso_grid`.
struct PenaltyGrid {
  std::vector<double> lasso{};
  std::vector<double> ridge{};
};

/// Penalties are those for all the rows. A fold's are smaller, by its share of the weight.
template <class Model>
struct PenaltyReport {
  struct Choice {
    double lasso;
    double ridge;
    double score;
    Model model;
    LinearReport fit;
  };

  /// The strongest lasso at the best ridge whose score is within a standard error of the best, and
  /// its fit to all the rows. If the grid has only one lasso, the strongest such ridge.
  Choice one_standard_error;
  double lasso = 0;  ///< The best; of equals, the largest.
  double ridge = 0;  ///< Likewise.
  double score = 0;  ///< Their score in cross-validation.
  double standard_error = 0;
  Score::Kind scored_by = Score::Kind::automatic;
  PenaltyGrid grid{};                 ///< What was tried, descending.
  DenseMatrix scores{};               ///< A row for each lasso, and a column for each ridge.
  DenseMatrix standard_errors{};      ///< Of the `scores`.
  Status status = Status::converged;  ///< `converged` only if every fit did.
  LinearReport fit{};                 ///< That of the model: the best values, on all the rows.
  double seconds = 0;                 ///< For the whole search, that fit included.
  Warnings warnings{};
  Index finished_cells = 0;  ///< The others were interrupted, and their `scores` are NaN.
  /// False if the fit to all the rows was interrupted. The model is then that of one fold.
  bool refitted = true;
};

using LinearSearch = Fit<GeneralizedLinearModel, PenaltyReport<GeneralizedLinearModel>>;
using LogisticSearch = Fit<LogisticModel, PenaltyReport<LogisticModel>>;

template <class Model>
std::ostream& operator<<(std::ostream& out, const PenaltyReport<Model>& report) {
  using detail::report_line;
  using detail::selection::score_text;
  const auto line = [](const char* label, const auto& choice) {
    return report_line(label, "lasso ", detail::rounded(choice.lasso, 4), ", ridge ",
                       detail::rounded(choice.ridge, 4), ": score ", score_text(choice.score),
                       " with ", choice.fit.nonzeros, " non-zero slopes");
  };
  out << "Search over penalties\n"
      << report_line("status", report.status)
      << report_line("tried", report.finished_cells, " settings, scored by ", report.scored_by)
      << line("best", report) << report_line("standard error", score_text(report.standard_error))
      << line("within one of it", report.one_standard_error)
      << report_line("time", detail::seconds_text(report.seconds));
  for (const std::string& warning : report.warnings) out << report_line("warning", warning);
  return out << '\n' << report.fit;
}

}  // namespace plumbline
