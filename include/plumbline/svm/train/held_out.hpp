#pragma once

#include <Eigen/Core>

#include "plumbline/selection/cross_validation.hpp"
#include "plumbline/svm/model/coupling.hpp"
#include "plumbline/svm/model/predictor.hpp"
#include "plumbline/svm/train/training.hpp"

namespace plumbline::detail::svm {

/// The functions of a model of `part` at other rows of `whole`: from their table, if they share
/// one.
inline void evaluate_at(const Indices& rows, const DecisionFunctions& functions,
                        const TrainingSet& part, const TrainingSet& whole, int threads,
                        DecisionFunctions::Consumer consume) {
  const bool shares = part.table() != nullptr && part.table() == whole.table();
  const List<Point> points = shares ? whole.points_of(rows) : List<Point>();
  if (points.empty()) return functions.evaluate(whole.X(), &rows, threads, consume);
  const KernelPass pass{part.kernel(),    functions.features(), threads, {},
                        Precision::exact, part.table().get(),   true};
  functions.evaluate(points, pass.pack(whole.points_of(functions.parts().support_indices), points),
                     threads, consume);
}

/// What a fold's model makes of the held rows. It may lack some classes of `whole`, by which the
/// columns are laid out.
inline selection::HeldOut held_out(const Predictor& model, const Training& fold,
                                   const Training& whole, const Indices& held, bool with_values,
                                   int threads) {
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
  evaluate_at(held, model.functions, fold.data(), whole.data(), threads,
              [&](Index k, const double* f) {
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
