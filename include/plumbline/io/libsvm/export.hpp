#pragma once

#include <cmath>
#include <limits>
#include <map>
#include <utility>
#include <vector>

#include "plumbline/io/libsvm/pairs.hpp"
#include "plumbline/io/libsvm/words.hpp"
#include "plumbline/svm_model.hpp"

namespace plumbline::detail::io {

/// A model rearranged as LIBSVM lists it.
///
/// A linear model predicts from w, which its support vectors give only up to cancellation. So each
/// w is written as one support vector with coefficient 1, and any scaling is folded into it.
class LibsvmExport {
 public:
  explicit LibsvmExport(const SvrModel& model) : LibsvmExport("epsilon_svr", model.parts()) {}
  explicit LibsvmExport(const OneClassModel& model) : LibsvmExport("one_class", model.parts()) {
    // LIBSVM puts f = 0 outside, and that is every point of a model that has vanished.
    if (biases_[0] == 0) biases_[0] = 1e-300;
  }

  /// With the labels descending the signs agree, and f = 0 votes for the smaller label in both.
  explicit LibsvmExport(const SvcModel& model)
      : type_("c_svc"), parts_(model.parts()), sigmoids_(model.class_parts().sigmoids) {
    labels_ = model.class_parts().tie_order;
    if (labels_.size() == 0) labels_ = model.classes().reverse();
    for (const double label : labels_) {
      if (label == std::trunc(label) && std::abs(label) <= std::numeric_limits<int>::max())
        continue;
      reject("a class is ", std::setprecision(17), label,
             "; LIBSVM's labels are whole numbers in the range of int, so renumber the classes");
    }
    pairs_ = libsvm_pairs(labels_, model.classes());
    if (model.class_parts().one_vs_rest) take_differences();
    arrange();
  }

  void write(LineWriter out) const {
    write_header(out);
    for (const auto& [line, terms] : lines_) {
      List<double> coefficients(classes() - 1, 0.0);
      for (const auto& [column, value] : terms) coefficients[column] = value;
      for (const double value : coefficients) out.add(value);
      write_vector(out, line.second);
      out.end_line();
    }
  }

 private:
  LibsvmExport(const char* type, const SvmParts& parts) : type_(type), parts_(parts), pairs_(1) {
    arrange();
  }

  bool is_classifier() const { return labels_.size() > 0; }
  bool is_scaled() const { return parts_.scaling.scale.size() > 0; }
  Index classes() const { return is_classifier() ? labels_.size() : 2; }

  /// The class with the largest f is the one that wins every pair's vote on f_b - f_a.
  void take_differences() {
    if (sigmoids_.size() > 0) {
      reject(
          "the model has probabilities for each class against the rest, which a LIBSVM model "
          "cannot hold; fit without them, or save the model as JSON");
    }
    weights_.clear();
    biases_.resize(pairs_.size());
    for (Index a = 0; a < classes(); ++a) {
      for (Index b = a + 1; b < classes(); ++b) {
        biases_[svm::pair_index(a, b, classes())] = parts_.biases[b] - parts_.biases[a];
        weights_.emplace_back(parts_.coefficients.data()[b] - parts_.coefficients.data()[a]);
      }
    }
  }

  void arrange() {
    if (parts_.kernel.type() == svm::KernelType::custom) {
      reject("the kernel is custom, which a LIBSVM model cannot hold; fit a precomputed one");
    }
    if (is_scaled() && !svm::is_linear(parts_.kernel)) {
      reject("the model standardizes its input, which a LIBSVM model cannot do for the ",
             to_string(parts_.kernel.type()),
             " kernel; scale X yourself and fit without "
             "standardize, or save the model as JSON");
    }
    for (Index p = 0; p < pairs_.size(); ++p) {
      if (svm::is_linear(parts_.kernel)) {
        add_term(pairs_[p], p, 1);
        Eigen::VectorXd& w = weights_.data()[p];
        if (is_scaled()) w.array() /= parts_.scaling.scale.array();
        if (is_scaled()) biases_[p] -= w.dot(parts_.scaling.offset);
        svm::check_finite_values(w, "w for unscaled input");
        continue;
      }
      using Iterator = Eigen::SparseMatrix<double>::InnerIterator;
      for (Iterator it(parts_.dual_coefficients, p); it; ++it) {
        add_term(pairs_[p], it.row(), it.value());
      }
    }
    svm::check_finite_values(biases_, "the bias for unscaled input");
  }

  /// A coefficient is y alpha, so its sign tells which class of the pair the vector belongs to.
  void add_term(const LibsvmPair& pair, Index vector, double beta) {
    if (beta == 0) return;
    const double value = pair.sign * beta;
    const Index owner = value > 0 || !is_classifier() ? pair.first : pair.second;
    lines_[{owner, vector}].emplace_back(pair.column(owner), value);
  }

  void write_header(LineWriter& out) const {
    const Kernel& kernel = parts_.kernel;
    out.end_line("svm_type", type_);
    out.end_line("kernel_type", to_string(kernel.type()));
    if (kernel.type() == svm::KernelType::polynomial) out.end_line("degree", kernel.degree());
    if (const auto gamma = kernel.gamma()) out.end_line("gamma", *gamma);
    if (svm::takes_coef0(kernel)) out.end_line("coef0", kernel.coef0());
    out.end_line("nr_class", classes());
    out.end_line("total_sv", lines_.size());

    const auto write_list = [&](const char* keyword, const auto& values) {
      out.add(keyword);
      for (const auto value : values) out.add(value);
      out.end_line();
    };
    const auto write_pairs = [&](const char* keyword, FunctionRef<double(Index)> value) {
      List<double> values(pairs_.size());
      for (Index p = 0; p < pairs_.size(); ++p) values[pairs_[p].place] = value(p);
      write_list(keyword, values);
    };
    write_pairs("rho", [&](Index p) { return -pairs_[p].sign * biases_[p]; });
    if (is_classifier()) {
      write_list("label", std::vector<int>(labels_.data(), labels_.data() + classes()));
      if (sigmoids_.size() > 0) {
        write_pairs("probA", [&](Index p) { return sigmoids_(p, 0); });
        write_pairs("probB", [&](Index p) { return pairs_[p].sign * sigmoids_(p, 1); });
      }
      Indices counts(classes(), 0);
      for (const auto& line : lines_) ++counts[line.first.first];
      write_list("nr_sv", counts);
    }
    out.end_line("SV");
  }

  void write_vector(LineWriter& out, Index vector) const {
    if (svm::is_precomputed(parts_.kernel)) {
      const Index serial = parts_.support_indices[static_cast<std::size_t>(vector)] + 1;
      out.add(text("0:", serial));
    } else if (svm::is_linear(parts_.kernel)) {
      const Eigen::VectorXd& w = weights_.data()[vector];
      for (Index j = 0; j < w.size(); ++j) {
        if (w[j] != 0) out.feature(j, w[j]);
      }
    } else {
      using Iterator = decltype(SvmParts::support_vectors)::InnerIterator;
      for (Iterator it(parts_.support_vectors, vector); it; ++it) out.feature(it.col(), it.value());
    }
  }

  const char* type_;
  const SvmParts& parts_;
  DenseMatrix sigmoids_;
  Eigen::VectorXd labels_;  ///< In the file's order. Empty unless it is a classifier.
  List<LibsvmPair> pairs_;
  Eigen::VectorXd biases_ = parts_.biases;
  std::vector<Eigen::VectorXd> weights_ = parts_.coefficients;
  /// (class, vector) -> (column, coefficient), in the order of the file's lines.
  std::map<std::pair<Index, Index>, List<std::pair<Index, double>>> lines_;
};

}  // namespace plumbline::detail::io
