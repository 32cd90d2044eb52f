#pragma once

#include "plumbline/core/text.hpp"

namespace plumbline {

/// Why a solver ended. Whatever the status, the fit holds a model and that model's true evidence.
enum class Status {
  converged,        ///< The requested accuracy was reached and checked.
  iteration_limit,  ///< `max_iterations` came first.
  time_limit,       ///< `time_limit` came first.
  precision_limit,  ///< Double precision cannot reach, or cannot prove, the requested accuracy.
  stopped,          ///< The observer or the cancel flag asked to stop.
  no_optimum,       ///< The objective falls for ever as some coefficients grow without bound.
};

constexpr const char* to_string(Status status) noexcept {
  return detail::enum_name(status, {"converged", "iteration_limit", "time_limit", "precision_limit",
                                    "stopped", "no_optimum"});
}

/// What every fit returns: `auto [model, report] = fit(...)`.
template <class Model, class Report>
struct Fit {
  Model model;
  Report report;
};

namespace detail {

/// Whether the caller cut a fit short. Its model then says nothing about its settings.
constexpr bool was_interrupted(Status status) {
  return status == Status::stopped || status == Status::time_limit;
}

/// Keeps the reason that matters most why some of several fits did not converge: the caller's own
/// come before a solver's.
inline void merge_status(Status& all, Status one) {
  if (all == Status::converged || (was_interrupted(one) && all != Status::stopped)) all = one;
}

}  // namespace detail
}  // namespace plumbline
