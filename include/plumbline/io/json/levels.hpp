#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "plumbline/io/json/format.hpp"
#include "plumbline/io/libsvm/pairs.hpp"
#include "plumbline/io/number.hpp"
#include "plumbline/svm_model.hpp"

// A classifier that the command fitted to a column of levels. Its file lists them as text, in
// table.target.levels, and the class of each in level_labels. Without that member, its classes are
// places in the list.

namespace plumbline::detail::io {

/// The class of each level: its value if all are different numbers, and otherwise its place.
inline Eigen::VectorXd level_labels(const std::vector<std::string>& levels) {
  Eigen::VectorXd labels(levels.size());
  std::set<double> different;
  for (Index k = 0; k < labels.size(); ++k) {
    const auto value = parse_real(levels[static_cast<std::size_t>(k)]);
    if (!value || !is_finite(*value) || !different.insert(*value).second) {
      return tabulate(labels.size(), [](Index place) { return to_double(place); });
    }
    labels[k] = *value;
  }
  return labels;
}

/// The same classifier, with labels[k] for its class k. Where two change order, their function
/// changes sign.
inline SvcModel relabelled(const SvcModel& model, const Eigen::VectorXd& labels) {
  const SvmParts& old = model.parts();
  SvmParts parts = old;
  ClassParts classes = model.class_parts();
  for (double& label : classes.tie_order) label = labels[class_of(label, model.classes())];
  classes.classes = labels;
  std::sort(classes.classes.data(), classes.classes.data() + labels.size());

  const List<LibsvmPair> pairs = libsvm_pairs(labels, classes.classes);
  parts.dual_coefficients.setZero();
  for (Index p = 0; p < pairs.size(); ++p) {
    const Index was = pairs[p].place;
    const double sign = -pairs[p].sign;  // There the earlier class is positive; here the later.
    parts.biases[p] = sign * old.biases[was];
    parts.dual_coefficients.startVec(p);
    for (Eigen::SparseMatrix<double>::InnerIterator it(old.dual_coefficients, was); it; ++it) {
      parts.dual_coefficients.insertBack(it.row(), p) = sign * it.value();
    }
    if (svm::is_linear(old.kernel)) {
      for (double& w : parts.coefficients[static_cast<std::size_t>(p)] = model.coefficients(was))
        w *= sign;
    }
    if (model.has_probabilities()) {
      classes.sigmoids(p, 0) = model.class_parts().sigmoids(was, 0);
      classes.sigmoids(p, 1) = sign * model.class_parts().sigmoids(was, 1);
    }
  }
  parts.dual_coefficients.finalize();
  return {std::move(parts), std::move(classes)};
}

/// A model whose classes are places among the levels gets their `level_labels` instead.
inline SvcModel with_level_labels(SvcModel model, const Json& document) {
  const Json& listed = find_member(document, {"table", "target", "levels"});
  const auto is_text = [](const Json& level) { return level.is_string(); };
  if (document.contains("level_labels") || model.class_parts().one_vs_rest || !listed.is_array() ||
      !std::all_of(listed.begin(), listed.end(), is_text)) {
    return model;
  }
  const Eigen::VectorXd all = level_labels(listed.get<std::vector<std::string>>());
  Eigen::VectorXd labels = model.classes();
  for (double& label : labels) {
    if (label < 0 || label >= to_double(all.size()) || label != std::trunc(label)) {
      reject("class ", label, " is not among the target's levels");
    }
    label = all[static_cast<Index>(label)];
  }
  if (std::equal(labels.begin(), labels.end(), model.classes().begin())) return model;
  model = relabelled(model, labels);
  annotations(model).members =
      std::make_shared<JsonMembers>(JsonMembers{{{"level_labels", json_array(all)}}});
  return model;
}

}  // namespace plumbline::detail::io
