#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "plumbline/core/status.hpp"
#include "plumbline/data/names.hpp"

namespace plumbline {

/// How the factors were solved for, once the one with most levels had been eliminated.
enum class AbsorptionRoute {
  means,                 ///< None was left.
  direct,                ///< By a dense Cholesky factor.
  conjugate_gradients,   ///< With a diagonal preconditioner, which was enough.
  approximate_cholesky,  ///< By conjugate gradients with a sparse factor.
};

constexpr const char* to_string(AbsorptionRoute route) noexcept {
  return detail::enum_name(route,
                           {"means", "direct", "conjugate_gradients", "approximate_cholesky"});
}

/// What became of the fixed effects, and the evidence that they were removed.
struct AbsorptionReport {
  /// `converged`, `iteration_limit` or `precision_limit`, for the rows that were kept.
  Status status = Status::converged;
  AbsorptionRoute route = AbsorptionRoute::means;
  /// Steps of conjugate gradients, added up over the solves, each for its slowest column.
  Index iterations = 0;
  /// The largest part of a demeaned column that the effects could still explain, by its norm.
  double error_estimate = 0;
  /// For a Poisson fit, the steps taken, and the most that the last one changed a row's eta.
  Index newton_steps = 0;
  double last_step = 0;

  /// An entry for each factor. Levels without a row in the fit are not counted.
  std::vector<std::string> names = {};
  std::vector<Index> levels = {};
  /// Sets of levels that no row connects to another.
  Index groups = 0;
  /// The independent effects, with the constant. Unless it is exact, it is an upper bound.
  Index parameters = 0;
  bool parameters_are_exact = true;
  /// Rows that are alone in a level, or would be once such rows were gone. They stay in the fit.
  Index singletons = 0;
  /// For a Poisson fit, the levels where y is always 0, and their rows, which are left out.
  Index levels_without_events = 0;
  Index rows_without_events = 0;
  /// The factors that have each level within one cluster.
  std::vector<Index> nested_factors = {};
  /// The columns of X that the effects explain entirely.
  std::vector<Index> absorbed_columns = {};
};

inline std::ostream& operator<<(std::ostream& out, const AbsorptionReport& report) {
  using detail::report_line;
  using detail::text;
  const auto counted = [](Index count, const char* noun) {
    return text(count, ' ', noun, count == 1 ? "" : "s");
  };
  auto levels = report.levels.begin();
  const auto describe = [&](const std::string& name) {
    return name + " (" + counted(*levels++, "level") + ')';
  };
  out << report_line("fixed effects", detail::listed(report.names, describe), "; ",
                     report.parameters_are_exact ? "" : "at most ",
                     counted(report.parameters, "parameter"));
  if (report.groups > 1) {
    out << report_line("disconnected", report.groups,
                       " groups; effects can be compared only within one");
  }
  if (report.singletons > 0)
    out << report_line("singletons", counted(report.singletons, "row"), ", kept");
  if (report.levels_without_events > 0) {
    out << report_line("no events", counted(report.levels_without_events, "level"), " with ",
                       counted(report.rows_without_events, "row"), ", left out");
  }
  if (!report.nested_factors.empty()) {
    out << report_line("nested in clusters",
                       detail::listed_names(report.names, report.nested_factors));
  }
  return out << report_line(
             "demeaning", report.status, " (", report.route, ", ",
             counted(report.iterations, "iteration"),
             report.newton_steps > 0 ? ", " + counted(report.newton_steps, "Newton step") : "",
             "), error about ", detail::rounded(report.error_estimate, 2));
}

}  // namespace plumbline
