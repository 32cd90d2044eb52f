#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "plumbline/core/certificate.hpp"
#include "plumbline/core/status.hpp"
#include "plumbline/core/warning.hpp"
#include "plumbline/linear/model/loss.hpp"

namespace plumbline {

/// What an observer sees before each step. These are running figures, not a certificate.
struct LinearProgress {
  double ridge = 0;
  double lasso = 0;
  Index iterations = 0;  ///< Steps so far at these penalties.
  double objective = 0;
  double relative_gap = 0;
};

struct LinearReport {
  Status status = Status::converged;
  Certificate certificate{};
  Loss loss{};
  double ridge = 0;
  double lasso = 0;
  Index nonzeros = 0;  ///< Columns with a coefficient other than 0.
  /// Under `no_optimum`, the columns whose coefficients grow without bound. Ascending.
  std::vector<Index> divergent_columns{};
  /// Unpenalised columns that are combinations of earlier ones, or of the intercept. Ascending.
  std::vector<Index> dependent_columns{};
  Index iterations = 0;
  Index gram_matrices = 0;  ///< How many the steps formed.
  Index cg_iterations = 0;  ///< Of conjugate gradients, where a Gram matrix would cost more.
  Index working_set = 0;    ///< The columns that the last step looked at.
  double seconds = 0;
  Warnings warnings{};
};

inline std::ostream& operator<<(std::ostream& out, const LinearReport& report) {
  using detail::report_line;
  out << "Linear fit\n"
      << report_line("status", report.status) << report_line("loss", report.loss)
      << (report.ridge > 0 ? report_line("ridge", report.ridge) : "")
      << (report.lasso > 0 ? report_line("lasso", report.lasso) : "")
      << report_line("non-zero slopes", report.nonzeros) << report_line("steps", report.iterations)
      << report.certificate << report_line("time", detail::seconds_text(report.seconds));
  for (const std::string& warning : report.warnings) out << report_line("warning", warning);
  return out;
}

}  // namespace plumbline
