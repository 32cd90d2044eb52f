#pragma once

#include <Eigen/Core>
#include <algorithm>

#include "plumbline/data/arguments.hpp"
#include "plumbline/data/order.hpp"

// The classes that labels stand for. Rows of weight zero may hold anything.

namespace plumbline::detail {

/// The place of `label` among the ascending `classes`, or -1.
inline Index class_of(double label, const Eigen::VectorXd& classes) {
  const double* const end = classes.data() + classes.size();
  const double* const found = std::lower_bound(classes.data(), end, label);
  return found != end && *found == label ? found - classes.data() : -1;
}

/// The labels that have some weight, ascending.
inline Eigen::VectorXd classes_among(const Eigen::VectorXd& labels,
                                     const Eigen::VectorXd& weights) {
  List<double> found;
  for (Index i = 0; i < labels.size(); ++i) {
    if (weights[i] > 0 && (found.empty() || found.back() != labels[i])) found.push_back(labels[i]);
  }
  found = distinct_values(found);
  return tabulate(found.size(), [&](Index c) { return found[c]; });
}

/// A model holds its labels as doubles. That must not change an integer, or join two classes.
PLUMBLINE_COLD inline void check_rounding(const LabelsRef& given, const Eigen::VectorXd& labels,
                                          const Eigen::VectorXd& weights) {
  const Eigen::VectorXd classes = classes_among(labels, weights);
  Indices first_row(classes.size(), -1);
  for (Index i = 0; i < labels.size(); ++i) {
    if (weights[i] == 0) continue;
    Index& first = first_row[class_of(labels[i], classes)];
    if (first < 0) first = i;
    if (given.lost[i] == (given.are_integers ? 0 : given.lost[first])) continue;
    reject("labels at row ", i, " (counting from 0) has more digits than a double, in which a ",
           "model holds its classes, and would merge with the label ", rounded(labels[i], 20),
           "; number the classes 0, 1, 2, ...");
  }
}

}  // namespace plumbline::detail
