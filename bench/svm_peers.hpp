// The same RBF model from Plumbline, oneDAL and LIBSVM: tolerance 1e-3 and 1 GB of cache.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#ifdef PLUMBLINE_HAVE_LIBSVM
#include <libsvm/svm.h>
#endif

#include "plumbline/svm.hpp"
#include "python_peer.hpp"
#include "race.hpp"

namespace bench {

struct RbfProblem {
  std::string name;
  Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> X;
  Eigen::VectorXd y;
  double C;
  double gamma;
  bool is_regression = false;  ///< With epsilon 0.1.

  /// Every stride-th row is predicted: up to 10000 in all.
  Eigen::Index stride() const { return (X.rows() + 9999) / 10000; }
  Eigen::Index queries() const { return (X.rows() + stride() - 1) / stride(); }

  /// Returns use(the fit, which has converged).
  template <class Use>
  auto with_fit(double tolerance, int threads, const Use& use) const {
    const auto run = [&](auto options, const auto& fit) {
      options.C = C;
      options.kernel = plumbline::Kernel::rbf(gamma);
      options.tolerance = tolerance;
      options.cache_bytes = 1U << 30U;
      options.threads = threads;
      const auto result = fit(options);
      if (result.report.status != plumbline::Status::converged) {
        throw std::runtime_error(name + " did not converge");
      }
      return use(result);
    };
    return is_regression
               ? run(plumbline::SvrOptions{.epsilon = 0.1},
                     [&](const auto& options) { return plumbline::fit_svr(X, y, options); })
               : run(plumbline::SvcOptions{},
                     [&](const auto& options) { return plumbline::fit_svc(X, y, options); });
  }

  plumbline::SvmReport fit(double tolerance = 1e-3, int threads = 0) const {
    return with_fit(tolerance, threads, [](const auto& result) { return result.report; });
  }
};

/// Seconds, where 0 stands for not measured.
struct SvmTimes {
  double training = 0;
  double batch = 0;
  double single = 0;  ///< The median of one prediction.
  std::vector<double> labels{};

  void keep_best(SvmTimes other) {
    if (training > 0) {
      other.training = std::min(training, other.training);
      other.batch = std::min(batch, other.batch);
      other.single = std::min(single, other.single);
    }
    *this = std::move(other);
  }
};

/// predict(row) is timed for the first 501 queries, whose labels are returned with the median.
inline SvmTimes time_singly(const RbfProblem& problem,
                            const std::function<double(Eigen::Index)>& predict) {
  SvmTimes times;
  std::vector<double> seconds;
  for (Eigen::Index k = 0; k < std::min<Eigen::Index>(501, problem.queries()); ++k) {
    const plumbline::detail::Stopwatch clock;
    times.labels.push_back(predict(k * problem.stride()));
    seconds.push_back(clock.seconds());
  }
  std::sort(seconds.begin(), seconds.end());
  times.single = seconds[seconds.size() / 2];
  return times;
}

inline SvmTimes time_plumbline(const RbfProblem& problem) {
  const plumbline::detail::Stopwatch clock;
  return problem.with_fit(1e-3, 0, [&](const auto& fit) -> SvmTimes {
    const double training = clock.seconds();
    const decltype(problem.X) queries = problem.X(
        Eigen::seqN(0, problem.queries(), problem.stride()), Eigen::seqN(0, problem.X.cols()));
    const plumbline::detail::Stopwatch batch_clock;
    const Eigen::VectorXd labels = fit.model.predict(queries);
    const double batch = batch_clock.seconds();
    const auto singly =
        time_singly(problem, [&](auto i) { return fit.model.predict_one(problem.X.row(i)); });
    return {training, batch, singly.single, {labels.begin(), labels.end()}};
  });
}

inline SvmTimes time_onedal(const RbfProblem& problem) {
  if (!PythonPeer::is_installed()) return {};
  PythonPeer peer;
  peer.give("X", problem.X).give("y", problem.y).give("C", problem.C).give("gamma", problem.gamma);
  peer.give("stride", static_cast<double>(problem.stride()));
  auto answers = peer.run("onedal_svm.py", problem.is_regression ? "svr" : "svc");
  if (answers.empty()) return {};
  return {answers["training"].at(0), answers["batch"].at(0), 0, answers["predicted"]};
}

/// LIBSVM gets its own sparse rows, made outside the timing.
inline SvmTimes time_libsvm([[maybe_unused]] const RbfProblem& problem) {
#ifdef PLUMBLINE_HAVE_LIBSVM
  std::vector<std::vector<svm_node>> nodes;
  std::vector<svm_node*> rows;
  for (const auto& x : problem.X.rowwise()) {
    std::vector<svm_node>& row = nodes.emplace_back();
    for (int j = 0; j < x.size(); ++j) {
      if (x[j] != 0) row.push_back({j + 1, x[j]});
    }
    row.push_back({-1, 0});
    rows.push_back(row.data());
  }
  Eigen::VectorXd labels = problem.y;
  const svm_problem data{static_cast<int>(rows.size()), labels.data(), rows.data()};
  svm_parameter settings{};
  settings.svm_type = problem.is_regression ? EPSILON_SVR : C_SVC;
  settings.p = 0.1;
  settings.kernel_type = RBF;
  settings.gamma = problem.gamma;
  settings.C = problem.C;
  settings.eps = 1e-3;
  settings.cache_size = 1024;
  settings.shrinking = 1;
  svm_set_print_string_function([](const char* /*message*/) {});

  const plumbline::detail::Stopwatch clock;
  svm_model* model = svm_train(&data, &settings);
  const double training = clock.seconds();
  SvmTimes times = time_singly(problem, [&](auto i) { return svm_predict(model, data.x[i]); });
  times.training = training;
  svm_free_and_destroy_model(&model);
  return times;
#else
  return {};
#endif
}

}  // namespace bench
