#pragma once

#include <Eigen/Core>

#include "plumbline/selection/cross_validation.hpp"
#include "plumbline/svm/model/coupling.hpp"
#include "plumbline/svm/model/predictor.hpp"
#include "plumbline/svm/train/training.hpp"

namespace plumbline::detail::svm {

/// What a fold's model makes of the held rows. It may lack some classes of `whole`, by which the
/// columns are laid out.
inline selection::HeldOut held_out(const Predictor& model, const Training& whole,
                                   const Indices& held, bool with_values, int threads) {
  const Index classes = whole.classes().size();
  const Index count = model.classes.classes.size();
  Indices places(count);
  for (Index c = 0; c < count; ++c) places[c] = class_of(model.classes.classes[c], whole.classes());
  const bool is_calibrated = model.classes.sigmoids.size() > 0;
  selection::HeldOut out{
      Status::converged, Eigen::VectorXd(held.size()),
      selection::filled(held.size(), with_values ? whole.count() : 0, selection::no_score),
      selection::filled(held.size(), is_calibrated ? classes : 0, 0)};

  const auto spread_values = [&](Index k, const double* f) {
    if (count == 0) out.decision_values(k, 0) = *f;
    for (Index a = 0; a < count; ++a) {
      if (whole.is_one_vs_rest()) {  // Two classes have one function, which favours the second.
        out.decision_values(k, places[a]) = count > 2 ? f[a] : a == 0 ? -*f : *f;
        continue;
      }
      for (Index b = a + 1; b < count; ++b) {
        out.decision_values(k, pair_index(places[a], places[b], classes)) = *f++;
      }
    }
  };
  model.functions.evaluate(whole.request().X, &held, threads, [&](Index k, const double* f) {
    out.values[k] = model.decide(f);
    if (with_values) spread_values(k, f);
    if (!is_calibrated) return;
    List<double> p(count + count * count);
    couple_probabilities(model.classes, f, p.data() + count, p.data());
    for (Index c = 0; c < count; ++c) out.probabilities(k, places[c]) = p[c];
  });
  return out;
}

}  // namespace plumbline::detail::svm
