// The same RBF classifier from Plumbline, oneDAL and LIBSVM: tolerance 1e-3 and 1 GB of cache.
#pragma once

#include <unistd.h>

#include <Eigen/Core>
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#ifdef PLUMBLINE_HAVE_LIBSVM
#include <libsvm/svm.h>
#endif

#include "plumbline/svm.hpp"
#include "race.hpp"
#include "support/paths.hpp"

namespace bench {

struct RbfProblem {
  std::string name;
  Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> X;
  Eigen::VectorXd y;
  double C;
  double gamma;

  /// Every stride-th row is predicted: up to 10000 in all.
  Eigen::Index stride() const { return (X.rows() + 9999) / 10000; }
  Eigen::Index queries() const { return (X.rows() + stride() - 1) / stride(); }

  plumbline::SvcFit fit(double tolerance = 1e-3, int threads = 0) const {
    plumbline::SvcFit result = plumbline::fit_svc(X, y,
                                                  {.C = C,
                                                   .kernel = plumbline::Kernel::rbf(gamma),
                                                   .tolerance = tolerance,
                                                   .cache_bytes = 1U << 30U,
                                                   .threads = threads});
    if (result.report.status != plumbline::Status::converged) {
      throw std::runtime_error(name + " did not converge");
    }
    return result;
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
  const plumbline::SvcModel model = problem.fit().model;
  const double training = clock.seconds();
  const decltype(problem.X) queries = problem.X(Eigen::seqN(0, problem.queries(), problem.stride()),
                                                Eigen::seqN(0, problem.X.cols()));
  const plumbline::detail::Stopwatch batch_clock;
  const Eigen::VectorXd labels = model.predict(queries);
  const double batch = batch_clock.seconds();
  const auto singly =
      time_singly(problem, [&](auto i) { return model.predict_one(problem.X.row(i)); });
  return {training, batch, singly.single, {labels.begin(), labels.end()}};
}

/// Runs onedal_svm.py, which does its own timing, with the Python of $PLUMBLINE_PEERS.
inline SvmTimes time_onedal(const RbfProblem& problem) {
  const char* const prefix = std::getenv("PLUMBLINE_PEERS");
  if (prefix == nullptr || !std::filesystem::exists(std::string(prefix) + "/bin/python")) return {};
  const std::string file =
      std::filesystem::temp_directory_path() / ("plumbline-peers-" + std::to_string(getpid()));
  decltype(problem.X) table(problem.X.rows(), problem.X.cols() + 1);
  table << problem.X, problem.y;
  std::ofstream(file, std::ios::binary)
      .write(reinterpret_cast<const char*>(table.data()), table.size() * 8);

  // The shell takes the paths from variables, so they need no quoting.
  setenv("PLUMBLINE_SCRIPT", PLUMBLINE_SOURCE_DIR "/bench/onedal_svm.py", 1);
  setenv("PLUMBLINE_TABLE", file.c_str(), 1);
  const std::string command = plumbline::detail::text(
      R"("$PLUMBLINE_PEERS/bin/python" "$PLUMBLINE_SCRIPT" "$PLUMBLINE_TABLE" )", problem.X.cols(),
      ' ', problem.C, ' ', problem.gamma, ' ', problem.stride());
  SvmTimes times;
  if (std::FILE* const output = popen(command.c_str(), "r")) {
    if (std::fscanf(output, "%lf %lf", &times.training, &times.batch) == 2) {
      for (double label = 0; std::fscanf(output, "%lf", &label) == 1;)
        times.labels.push_back(label);
    }
    pclose(output);
  }
  std::filesystem::remove(file);
  return times;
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
  settings.svm_type = C_SVC;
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
