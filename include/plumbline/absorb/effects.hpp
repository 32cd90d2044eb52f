#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "plumbline/core/checks.hpp"

namespace plumbline {

/// Eigen::MatrixXi, stored by columns: a row for each row of X, and a column for each factor.
using LabelMatrix = Eigen::Matrix<int, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor>;

/// The effects of one factor. The first four vectors have an entry for each level.
struct FactorEffects {
  /// The place of a label in `labels`, or -1.
  Index find(int label) const {
    const int* const end = labels.data() + labels.size();
    const int* const found = std::lower_bound(labels.data(), end, label);
    return found != end && *found == label ? found - labels.data() : -1;
  }

  bool lacks_events(int label) const {
    const int* const first = without_events.data();
    return std::binary_search(first, first + without_events.size(), label);
  }

  std::string name;
  /// Ascending.
  Eigen::VectorXi labels = {};
  /// In each group, every factor but the first has 0 at its first level.
  Eigen::VectorXd values = {};
  /// Levels that a chain of rows connects share a number. Only their effects can be compared.
  Eigen::VectorXi groups = {};
  /// Three factors can be dependent within a group, as age, period and cohort are. This is a
  /// generic change to `values` that no fitted row would show. It is empty with fewer factors.
  Eigen::VectorXd drift = {};
  /// In a Poisson fit, the labels whose rows all have y = 0, ascending. Their effect is -infinity.
  Eigen::VectorXi without_events = {};
};

/// What the labels of a row add to its linear predictor.
struct FixedEffects {
  /// The sum of the effects in each row. A label that the fit did not see, or a combination whose
  /// sum the data do not determine, is an error that names the row.
  Eigen::VectorXd sum(const LabelMatrix& labels) const {
    Eigen::VectorXd sums(labels.rows());
    for (Index i = 0; i < labels.rows(); ++i) {
      std::string obstacle;
      const std::optional<double> found = try_sum(labels, i, obstacle);
      if (!found) detail::reject("at row ", i, " (counting from 0), ", obstacle);
      sums[i] = *found;
    }
    return sums;
  }

  /// The same for one row, or else nothing, with the reason in `obstacle`.
  std::optional<double> try_sum(const LabelMatrix& labels, Index row, std::string& obstacle) const {
    if (labels.cols() != static_cast<Index>(factors.size())) {
      detail::reject("labels has ", labels.cols(), " columns but the fit absorbed ", factors.size(),
                     " factors; they must match");
    }
    double total = 0;
    double drift = 0;
    bool has_events = true;
    const FactorEffects* apart = nullptr;
    int group = -1;
    Index k = 0;
    for (const FactorEffects& factor : factors) {
      const int label = labels(row, k++);
      const Index level = factor.find(label);
      if (level >= 0) {
        total += factor.values[level];
        if (factor.drift.size() > 0) drift += factor.drift[level];
        if (group < 0) group = factor.groups[level];
        if (group != factor.groups[level] && apart == nullptr) apart = &factor;
      } else if (factor.lacks_events(label)) {
        has_events = false;
      } else {
        obstacle = detail::text(factor.name, " has the label ", label,
                                ", which the fit did not see, so it has no effect");
        return {};
      }
    }
    if (!has_events) return -detail::infinity;
    if (apart == nullptr && std::abs(drift) <= 1e-5) return total;
    obstacle = apart != nullptr ? "the levels of " + factors.front().name + " and " + apart->name +
                                      " are from disconnected groups"
                                : "the levels break a dependency between the factors";
    obstacle += ", so the data do not determine the sum of their effects";
    return {};
  }

  /// In the order of the columns of `absorb`. Empty if the fit has no fixed effects.
  std::vector<FactorEffects> factors;
};

}  // namespace plumbline
