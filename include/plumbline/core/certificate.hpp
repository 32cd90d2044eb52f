#pragma once

#include <ostream>
#include <string>

#include "plumbline/core/text.hpp"

namespace plumbline {

/// How far a solution is from the optimum, computed from it and the data alone. If it is feasible,
/// dual <= optimum <= primal. Over several pairs of classes the objectives are summed and the
/// residual is the worst.
struct Certificate {
  double primal = 0;
  double dual = 0;
  /// (primal - dual) / |primal|, and 0 if that is mere rounding. NaN without `has_gap`.
  double relative_gap = 0;
  /// The worst violation of the optimality conditions: in units of the margin for classification,
  /// of the standard deviation of y for regression, and of the bias for one-class. For
  /// `fit_linear` it is a cosine, between a column and the residuals.
  double kkt_residual = 0;
  /// Every multiplier is in its box, and their sum is right; or every coefficient is in its bounds.
  bool feasible = false;
  /// False for an indefinite kernel: the problem is not convex, and the objectives bound nothing.
  bool has_gap = true;
};

inline std::ostream& operator<<(std::ostream& out, const Certificate& certificate) {
  using detail::report_line;
  using detail::rounded;
  const std::string gap =
      certificate.has_gap ? rounded(certificate.relative_gap) : "none: the kernel is indefinite";
  return out << report_line("primal", rounded(certificate.primal, 10))
             << report_line("dual", rounded(certificate.dual, 10))
             << report_line("relative gap", gap)
             << report_line("KKT residual", rounded(certificate.kkt_residual))
             << report_line("feasible", certificate.feasible ? "yes" : "no");
}

}  // namespace plumbline
