#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <map>

#include "plumbline/core/checks.hpp"
#include "plumbline/data/arguments.hpp"
#include "plumbline/data/order.hpp"
#include "plumbline/svm/model/model_parts.hpp"

// What a fit learns from its labels or targets alone. Rows of weight zero may hold anything.

namespace plumbline::detail::svm {

inline Eigen::VectorXd class_totals(const Eigen::VectorXd& labels, const Eigen::VectorXd& weights,
                                    const Eigen::VectorXd& classes) {
  Eigen::VectorXd totals = Eigen::VectorXd::Zero(classes.size());
  for (Index i = 0; i < labels.size(); ++i) {
    if (weights[i] > 0) totals[class_of(labels[i], classes)] += weights[i];
  }
  return totals;
}

/// Each class of a pair must supply nu / 2 of their weight. The lightest and the heaviest fail
/// first.
PLUMBLINE_COLD inline void check_feasible(double nu, const Eigen::VectorXd& classes,
                                          const Eigen::VectorXd& totals) {
  Index light = 0;
  Index heavy = 0;
  for (Index c = 0; c < totals.size(); ++c) {
    if (totals[c] < totals[light]) light = c;
    if (totals[c] > totals[heavy]) heavy = c;
  }
  const double most = 2 / (1 + totals[heavy] / totals[light]);
  if (nu <= most * (1 + 1e-9)) return;  // The figure in the message passes.
  reject("nu is ", rounded(nu, 10), "; it must be at most ", rounded(most, 10), " for the classes ",
         rounded(classes[light], 15), " and ", rounded(classes[heavy], 15), ", which weigh ",
         totals[light], " and ", totals[heavy], ". Lower it, or set balanced");
}

/// The rows' weights times those of their classes.
PLUMBLINE_COLD inline Eigen::VectorXd weighted_by_class(
    const Eigen::VectorXd& labels, Eigen::VectorXd weights, bool balanced,
    const std::map<double, double>& class_weights) {
  const Eigen::VectorXd classes = classes_among(labels, weights);
  const Eigen::VectorXd totals = class_totals(labels, weights, classes);
  const double mean = totals.sum() / to_double(classes.size());
  List<double> factors(classes.size(), 1);
  for (Index c = 0; c < classes.size() && balanced; ++c) factors[c] = mean / totals[c];
  for (const auto& [label, factor] : class_weights) {
    check_non_negative(factor, text("class_weights for label ", label).c_str());
    const double* const end = labels.data() + labels.size();
    if (!is_finite(label) || std::find(labels.data(), end, label) == end) {
      reject("class_weights names the label ", label, "; it must occur in labels");
    }
    if (const Index c = class_of(label, classes); c >= 0) factors[c] *= factor;
  }
  for (Index i = 0; i < labels.size(); ++i) {
    if (weights[i] > 0) weights[i] *= factors[class_of(labels[i], classes)];
  }
  return weights;
}

/// LIBSVM's 0.1, unless that would swallow much of y: then a tenth of its spread. The spread is the
/// standard deviation, or what the quartiles make of it if outliers have inflated that.
/// weights[k] belongs to rows[k].
PLUMBLINE_COLD inline double default_epsilon(const Eigen::VectorXd& y, const Indices& rows,
                                             const Eigen::VectorXd& weights, double deviation) {
  const Eigen::VectorXd values = picked(y, rows);
  const double quarter = weights.sum() / 4 * (1 - 1e-12);
  double lower = 0;
  double upper = 0;
  double passed = 0;
  for (const Index k : ascending_order(values.data(), values.size())) {
    if (passed < quarter) lower = values[k];
    if (passed < 3 * quarter) upper = values[k];
    passed += weights[k];
  }
  const double spread = upper > lower ? std::min(deviation, (upper - lower) / 1.349) : deviation;
  return spread > 0 && spread < 0.5 ? spread / 10 : 0.1;
}

}  // namespace plumbline::detail::svm
