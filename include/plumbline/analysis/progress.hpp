#pragma once

#include <functional>
#include <stdexcept>

#include "plumbline/core/numbers.hpp"
#include "plumbline/core/status.hpp"
#include "plumbline/core/text.hpp"

namespace plumbline {

/// The stages of an analysis, which leaves out those that it has no use for.
enum class AnalysisStage {
  factoring,  ///< Forming X'X or XX', and its factor.
  refining,   ///< Refining an exact fit.
  spectrum,   ///< Finding singular values.
  rows,       ///< Working out what belongs to each row: leverages, scores, errors.
  summary,    ///< Drawing the conclusions.
  absorbing,  ///< Taking fixed effects out of the columns, before all the others.
};

constexpr const char* to_string(AnalysisStage stage) noexcept {
  return detail::enum_name(stage,
                           {"factoring", "refining", "spectrum", "rows", "summary", "absorbing"});
}

/// What an observer sees as each stage begins, and while `refining` whenever a fit's would.
struct AnalysisProgress {
  AnalysisStage stage = AnalysisStage::factoring;
  /// As in `LeastSquaresProgress`, while `refining`, and at each step of `absorbing`.
  Index iterations = 0;
  double error_estimate = detail::infinity;
};

/// It runs on the thread that called the analysis, and returns false to stop it.
using AnalysisObserver = std::function<bool(const AnalysisProgress&)>;

/// Thrown by an analysis that is stopped or runs out of time: half of one is of no use.
class Interrupted : public std::runtime_error {
 public:
  explicit Interrupted(Status cause)
      : std::runtime_error(cause == Status::time_limit ? "the analysis reached its time_limit"
                                                       : "the analysis was cancelled"),
        status(cause) {}

  /// `time_limit` or `stopped`.
  Status status;
};

}  // namespace plumbline
