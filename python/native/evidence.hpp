#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "binding.hpp"
#include "plumbline/io/reports.hpp"

namespace binding {

/// Any report. Its text and its JSON would cost more than a small fit, so they wait until asked.
struct Evidence {
  std::function<std::string()> text;
  std::function<std::string()> json;
  bool converged = true;
  pl::Index iterations = 0;
  pl::Index rank = -1;
  double gap = 0;  ///< The primal objective less the dual.

  static Evidence written(const std::string& text, const std::string& json) {
    return {[text] { return text; }, [json] { return json; }};
  }

  template <class Report>
  static Evidence of(Report report) {
    const auto kept = std::make_shared<const Report>(std::move(report));
    Evidence all{[kept] { return pl::detail::text(*kept); },
                 [kept] { return nlohmann::json(*kept).dump(); }};
    if constexpr (requires { kept->status; }) {
      all.converged = kept->status == pl::Status::converged;
      all.iterations = kept->iterations;
    }
    if constexpr (requires { kept->rank; }) all.rank = kept->rank;
    if constexpr (requires { kept->certificate; }) {
      all.gap = kept->certificate.primal - kept->certificate.dual;
    }
    return all;
  }
};

}  // namespace binding
