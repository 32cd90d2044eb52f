// LIBLINEAR's dual coordinate descent for the hinge loss, as `train -s 3 -B 1` runs it.
#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>
#include <vector>

#ifdef PLUMBLINE_HAVE_LIBLINEAR
#include <linear.h>
#endif

namespace bench {

class Liblinear {
 public:
  using Matrix = Eigen::SparseMatrix<double, Eigen::RowMajor>;
  static constexpr double default_eps = 0.1;

  struct Answer {
    Eigen::VectorXd w;
    double bias = 0;
    double dual = 0;
    bool gave_up = false;
  };

#ifdef PLUMBLINE_HAVE_LIBLINEAR
  static constexpr bool is_installed = true;

  /// It gets rows in its own form, made here and so outside the timing. Labels are -1 and +1.
  Liblinear(const Matrix& X, Eigen::VectorXd y)
      : features_(static_cast<int>(X.cols())), labels_(std::move(y)) {
    nodes_.reserve(static_cast<std::size_t>(X.nonZeros() + 2 * X.rows()));
    for (Eigen::Index i = 0; i < X.rows(); ++i) {
      rows_.push_back(nodes_.data() + nodes_.size());
      for (Matrix::InnerIterator it(X, i); it; ++it) nodes_.push_back({it.index() + 1, it.value()});
      nodes_.push_back({features_ + 1, 1});
      nodes_.push_back({-1, 0});
    }
  }

  Answer train(double C, double eps) {
    const problem data{static_cast<int>(rows_.size()), features_ + 1, labels_.data(), rows_.data(),
                       1};
    parameter settings{};
    settings.solver_type = L2R_L1LOSS_SVC_DUAL;
    settings.C = C;
    settings.eps = eps;
#if LIBLINEAR_VERSION >= 240
    settings.regularize_bias = 1;
#endif
    // Its dual objective, and whether it gave up, are to be had only from what it prints.
    static Answer answer;
    answer = {};
    set_print_string_function([](const char* message) {
      if (std::sscanf(message, "Objective value = %lf", &answer.dual) == 1) answer.dual *= -1;
      if (std::strstr(message, "max number of iterations") != nullptr) answer.gave_up = true;
    });
    std::srand(1);
    model* fitted = ::train(&data, &settings);
    const double sign = fitted->label[0];
    answer.w = sign * Eigen::VectorXd::Map(fitted->w, features_);
    answer.bias = sign * fitted->w[features_];
    free_and_destroy_model(&fitted);
    return std::move(answer);
  }

 private:
  int features_;
  Eigen::VectorXd labels_;
  std::vector<feature_node> nodes_;
  std::vector<feature_node*> rows_;
#else
  static constexpr bool is_installed = false;
  Liblinear(const Matrix& /*X*/, const Eigen::VectorXd& /*y*/) {}
  static Answer train(double /*C*/, double /*eps*/) { return {}; }
#endif
};

}  // namespace bench
