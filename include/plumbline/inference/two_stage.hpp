#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <utility>
#include <vector>

#include "plumbline/inference/from_rows.hpp"
#include "plumbline/inference/restrictions.hpp"

// Two-stage least squares. The endogenous columns give way to their fits on the instruments and the
// other columns. That is the design of every covariance, whose residuals are still y - X b.

namespace plumbline::detail::analysis {

/// A copy of X, dense or sparse as X is, whose column places[k] is column k of `columns`. Places
/// past the last of X must ascend.
class Spliced {
 public:
  Spliced(const Analysis& run, const MatrixView& X, const std::vector<Index>& places,
          const DenseMatrix& columns) {
    const Index width = std::max(X.cols(), places.back() + 1);
    run.check_memory((X.is_sparse() ? 3 : 1) * to_double(X.entries() + columns.size()) +
                         10 * to_double(width) * to_double(width),
                     X.rows(), width, "a copy of X with its instruments");
    List<char> is_replaced(width);
    for (const Index j : places) is_replaced[j] = 1;
    const auto for_each_entry = [&](const auto& f) {
      X.for_each_entry([&](Index i, Index j, double x) {
        if (is_replaced[j] == 0) f(j, i, x);
      });
      Index k = 0;
      for (const Index j : places) {
        for (Index i = 0; i < X.rows(); ++i) {
          if (!is_zero(columns(i, k))) f(j, i, columns(i, k));
        }
        ++k;
      }
    };
    if (X.is_sparse()) {
      sparse_.assign(width, for_each_entry);
      return;
    }
    dense_.setZero(X.rows(), width);
    for_each_entry([&](Index j, Index i, double x) { dense_(i, j) = x; });
  }

  MatrixView view(Index rows) const {
    if (dense_.size() > 0) return DenseView(strided(dense_));
    return MatrixView(sparse_.view(rows)).transposed();
  }

 private:
  DenseMatrix dense_;
  SparseLines sparse_;
};

/// The fitted values of the endogenous columns. Their tests go to `stages`.
inline DenseMatrix fit_first_stages(const Analysis& run, const Sample& sample,
                                    const InferenceOptions& options,
                                    std::vector<FirstStage>& stages) {
  std::vector<Index> places = options.endogenous;
  const auto count = static_cast<Index>(places.size());
  for (Index k = count; k < options.instruments.cols(); ++k)
    places.push_back(sample.X.cols() + k - count);
  const Spliced Z(run, sample.X, places, options.instruments);
  InferenceOptions unnamed = options;
  unnamed.names.clear();

  DenseMatrix fitted(sample.size(), count);
  Index k = 0;
  for (const Index j : options.endogenous) {
    const Eigen::VectorXd x = tabulate(sample.size(), [&](Index i) { return sample.X(i, j); });
    const Sample first{Z.view(x.size()), sample.from_float, x, sample.weights, sample.absorbed};
    const Inference fit =
        infer_step(run, first, solve_step(run, first, x, sample.weights), unnamed);
    fitted.col(k++) = x - fit.residuals;
    stages.push_back({j, fit.test_columns(places)});
  }
  return fitted;
}

inline Inference infer_two_stages(const Analysis& run, const Sample& sample,
                                  const Eigen::VectorXd& targets, const InferenceOptions& options) {
  check_columns(options.endogenous, "endogenous", sample.X.cols());
  const Observations original = sample.rows(targets, sample.weights);
  original.check_values();
  std::vector<FirstStage> stages;
  const Spliced fitted(run, sample.X, options.endogenous,
                       fit_first_stages(run, sample, options, stages));
  Sample second = sample;
  second.X = fitted.view(sample.size());
  Step step = solve_step(run, second, targets, sample.weights);
  step.residuals = exact_residuals(run.executor, original, step.model);
  Inference result = infer_step(run, second, std::move(step), options);

  std::vector<Index> weak;
  for (const FirstStage& stage : stages) {
    if (!is_finite(result.variance_inflation[stage.column])) {
      reject("the instruments do not identify ", name_of(result.names, stage.column),
             ": its first-stage fit is a combination of the other columns");
    }
    if (is_nan(stage.test.statistic) || stage.test.statistic < 10) weak.push_back(stage.column);
  }
  if (!weak.empty()) {
    result.warnings.add("weak_instruments",
                        "the first-stage F does not reach 10 for " +
                            listed_names(result.names, weak) +
                            ", so the estimates may be biased and the intervals too narrow");
  }
  result.first_stages = std::move(stages);
  return result;
}

}  // namespace plumbline::detail::analysis
