// Fixed effects beside fixest, both on two threads and both with classical standard errors.
// peers_fixed_effects [flights] [panel] [ring] [mixed] [trade]

#include <Eigen/Core>
#include <algorithm>
#include <cstdio>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "plumbline/inference.hpp"
#include "python_peer.hpp"
#include "race.hpp"
#include "support/allocations.hpp"
#include "support/panels.hpp"

namespace {

namespace pl = plumbline;

/// Factors of so many levels, drawn independently.
support::Panel crossed_panel(pl::Index rows, pl::Index columns,
                             const std::vector<pl::Index>& levels) {
  support::Random random(3);
  support::Panel panel(rows, columns, std::ssize(levels));
  pl::Index k = 0;
  for (const pl::Index count : levels) {
    for (int& label : panel.labels.col(k++)) label = static_cast<int>(random.index(count));
  }
  support::fill_panel(panel, random);
  return panel;
}

std::optional<support::Panel> real_panel(const std::string& name) {
  if (name == "flights") return support::flights_panel();
  return name == "trade" ? support::trade_panel() : std::nullopt;
}

support::Panel generated_panel(const std::string& name) {
  if (name == "flights") return crossed_panel(327346, 2, {4037, 104, 365});
  if (name == "panel") return support::workers_and_firms(100000, 10000, 10, 0.03, 20);
  if (name == "ring") return support::workers_and_firms(100000, 4000, 10, 1, 1);
  if (name == "mixed") return support::workers_and_firms(100000, 10000, 10, 0.2, 10000);
  if (name != "trade") throw std::invalid_argument("no problem is called " + name);
  support::Panel panel = crossed_panel(38325, 1, {15, 15, 20, 10});
  panel.y = (panel.y / 2).array().exp();
  return panel;
}

/// Returns how many times as long fixest takes, or 0 without it.
double race_fixest(const std::string& name) {
  const std::optional<support::Panel> real = real_panel(name);
  const support::Panel panel = real ? *real : generated_panel(name);
  const bool is_poisson = name == "trade";
  const pl::InferenceOptions options{.threads = 2,
                                     .loss = is_poisson ? pl::Loss::poisson() : pl::Loss::squared(),
                                     .absorb = panel.labels};
  const auto fit = [&] { return pl::infer(panel.X, panel.y, options); };
  const double seconds = bench::race({fit})[0];
  const support::AllocationCounter counter;
  const pl::Inference ours = fit();
  const pl::AbsorptionReport report = ours.absorption.value_or(pl::AbsorptionReport{});
  if (report.status != pl::Status::converged) throw std::runtime_error(name + " did not converge");
  std::printf("%-9s%-22s%6td%9.0e%8.0f%9.1f", (real ? name : name + '*').c_str(),
              to_string(report.route), report.iterations, report.error_estimate,
              static_cast<double>(counter.peak_bytes()) / static_cast<double>(panel.y.size()),
              1e3 * seconds);

  bench::PythonPeer peer;
  peer.give("X", panel.X).give("y", panel.y).give("labels", panel.labels);
  auto answers = peer.run("fixed_effects_peers.R", is_poisson ? "poisson" : "squared");
  if (answers.empty()) {
    std::puts("  (no fixest)");
    return 0;
  }
  const double ratio = answers["seconds"][0] / seconds;
  std::printf("%11.1f%8.1f%10.0e%10.0e\n", 1e3 * answers["seconds"][0], ratio,
              std::abs(answers["estimates"][0] / ours.estimates[0] - 1),
              std::abs(answers["errors"][0] / ours.standard_errors[0] - 1));
  return ratio;
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::string> wanted(argv + 1, argv + argc);
  if (wanted.empty()) wanted = {"flights", "panel", "ring", "mixed", "trade"};
  std::puts(
      "problem  route                  steps    error   B/row       ms  fixest ms   ahead"
      "  estimate  its s.e.  (relative differences; * generated)");
  std::vector<double> ratios;
  for (const std::string& name : wanted) {
    if (const double ratio = race_fixest(name); ratio > 0) ratios.push_back(ratio);
  }
  if (!ratios.empty()) std::printf("geometric mean %.1f\n", bench::geometric_mean(ratios));
  return 0;
}
