#pragma once

#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "plumbline/core/certificate.hpp"
#include "plumbline/core/config.hpp"
#include "plumbline/core/status.hpp"
#include "plumbline/core/text.hpp"
#include "plumbline/core/warning.hpp"

namespace plumbline {

enum class Solver {
  automatic,           ///< Chosen from the kernel and the shape of the data.
  textbook_smo,        ///< The maximal violating pair, one a step. For study, not for speed.
  smo,                 ///< Working sets, shrinking, and a direct solve where SMO stalls.
  interior_point,      ///< For the linear kernel, up to a few thousand features.
  coordinate_descent,  ///< For the linear kernel, on wide sparse data.
};

constexpr const char* to_string(Solver solver) noexcept {
  return detail::enum_name(
      solver, {"automatic", "textbook_smo", "smo", "interior_point", "coordinate_descent"});
}

/// What an observer sees after each step of `textbook_smo`, and each round of another solver.
/// These are the solver's own running figures, not a certificate.
struct SvmProgress {
  Index pair = 0;        ///< Which pair of classes is being trained.
  Index iterations = 0;  ///< Steps so far on that pair.
  Index support_vectors = 0;
  double dual = 0;
  double kkt_residual = 0;
  /// For `textbook_smo`, the caller's two rows that moved and their new, unsigned multipliers.
  Index first_row = -1;
  Index second_row = -1;
  double first_alpha = 0;
  double second_alpha = 0;
};

/// It runs on the thread that called the fit, and returns false to stop it.
using SvmObserver = std::function<bool(const SvmProgress&)>;

struct SvmReport {
  Status status = Status::converged;  ///< `converged` only if every pair of classes did.
  Solver solver = Solver::automatic;  ///< The one that ran.
  Index iterations = 0;               ///< Steps, summed over the pairs.
  Index direct_steps =
      0;  ///< Those of them that were direct solves inside `smo` or `coordinate_descent`.
  Certificate certificate{};
  Index support_vectors = 0;
  double seconds = 0;
  Warnings warnings{};
  std::optional<double> epsilon{};  ///< What a regression used, or found.
  Index unconverged_pairs = 0;
  /// How much of the relative gap, and of the KKT residual, rounding could hide.
  double gap_rounding = 0;
  double residual_rounding = 0;
  /// From `fit_nu_svc`: for each pair, the C at which `fit_svc` gives the same f; 0 if there is
  /// none.
  std::vector<double> equivalent_C{};
};

inline std::ostream& operator<<(std::ostream& out, const SvmReport& report) {
  using detail::report_line;
  const std::string direct =
      report.direct_steps > 0 ? detail::text(" (", report.direct_steps, " direct)") : "";
  out << "Support vector machine\n"
      << report_line("status", report.status) << report_line("solver", report.solver)
      << report_line("steps", report.iterations, direct)
      << report_line("support vectors", report.support_vectors) << report.certificate
      << (report.epsilon ? report_line("epsilon", detail::rounded(*report.epsilon)) : "")
      << (report.equivalent_C.size() == 1
              ? report_line("equivalent C", detail::rounded(report.equivalent_C[0]))
              : "")
      << report_line("time", detail::seconds_text(report.seconds));
  for (const std::string& warning : report.warnings) out << report_line("warning", warning);
  return out;
}

}  // namespace plumbline
