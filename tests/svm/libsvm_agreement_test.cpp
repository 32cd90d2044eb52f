// Each formulation and kernel against LIBSVM itself, on public data.
#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "plain_loops.hpp"
#include "plumbline/io/libsvm.hpp"
#include "support/paths.hpp"

#ifdef PLUMBLINE_HAVE_LIBSVM
#include <libsvm/svm.h>

namespace pl = plumbline;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

namespace {

struct PeerAnswer {
  MatrixXd values;  ///< Decision values, with Plumbline's signs and order of pairs.
  double dual = 0;  ///< Summed over the pairs.
};

/// At most `most` evenly spaced rows, with each feature in [-1, 1]. They are sorted by descending
/// label, since LIBSVM orders classes as they appear and makes the earlier one positive.
plain::Sample peer_sample(const std::string& name, Index most, double largest_label = 1e9) {
  const auto [X, y] = pl::read_libsvm(*support::data_path("svm/" + name));
  std::vector<Index> all;
  for (Index i = 0; i < y.size(); ++i) {
    if (y[i] <= largest_label) all.push_back(i);
  }
  std::vector<Index> rows;
  const std::size_t stride = 1 + (all.size() - 1) / static_cast<std::size_t>(most);
  for (std::size_t k = 0; k < all.size(); k += stride) rows.push_back(all[k]);
  std::stable_sort(rows.begin(), rows.end(), [&y = y](Index a, Index b) { return y[a] > y[b]; });
  plain::Sample sample{X(rows, Eigen::seqN(0, X.cols())), y(rows)};
  for (auto column : sample.X.colwise()) column /= column.cwiseAbs().maxCoeff();
  return sample;
}

svm_parameter peer_settings(int formulation, const pl::Kernel& kernel) {
  svm_parameter settings{};
  settings.svm_type = formulation;
  settings.kernel_type = kernel.type() == pl::Kernel::Type::linear       ? LINEAR
                         : kernel.type() == pl::Kernel::Type::polynomial ? POLY
                         : kernel.type() == pl::Kernel::Type::sigmoid    ? SIGMOID
                         : kernel.type() == pl::Kernel::Type::rbf        ? RBF
                                                                         : PRECOMPUTED;
  settings.gamma = kernel.gamma().value_or(0);
  settings.degree = kernel.degree();
  settings.coef0 = kernel.coef0();
  settings.C = 2;
  settings.p = 0.2;
  settings.nu = formulation == NU_SVC ? 0.6 : 0.2;
  // On the nu forms LIBSVM runs out of steps before it reaches 1e-7.
  settings.eps = formulation == NU_SVC || formulation == NU_SVR ? 1e-5 : 1e-7;
  settings.cache_size = 40;
  return settings;
}

/// LIBSVM does not return its objective. It is p'beta - beta'K beta / 2, and (K beta)_i is the
/// decision value plus rho.
double peer_dual(const svm_model& model, const VectorXd& y, const MatrixXd& values) {
  const int type = model.param.svm_type;
  const Index classes = model.nr_class;
  const bool classifies = model.label != nullptr;
  VectorXd dual = VectorXd::Zero(pl::detail::svm::pair_count(classes));
  VectorXd sizes = dual;
  for (int s = 0; s < model.l; ++s) {
    const Index row = model.sv_indices[s] - 1;
    const Index own =
        classifies ? std::find(model.label, model.label + classes, y[row]) - model.label : 0;
    for (Index k = 0; k < classes - 1; ++k) {
      const Index rival = k < own ? k : k + 1;
      const Index pair =
          pl::detail::svm::pair_index(std::min(own, rival), std::max(own, rival), classes);
      const double beta = model.sv_coef[k][s];
      sizes[pair] += std::abs(beta);
      if (type == C_SVC) dual[pair] += std::abs(beta);
      if (type == EPSILON_SVR) dual[pair] -= model.param.p * std::abs(beta);
      if (type == EPSILON_SVR || type == NU_SVR) dual[pair] += y[row] * beta;
      dual[pair] -= beta * (values(row, pair) + model.rho[pair]) / 2;
    }
  }
  // nu-SVC has divided by its margin. Before that, the multipliers summed to nu times the rows.
  for (Index a = 0, pair = 0; a < classes && type == NU_SVC; ++a) {
    for (Index b = a + 1; b < classes; ++b, ++pair) {
      const Index rows = (y.array() == model.label[a] || y.array() == model.label[b]).count();
      dual[pair] *= std::pow(model.param.nu * static_cast<double>(rows) / sizes[pair], 2);
    }
  }
  return dual.sum();
}

PeerAnswer ask_libsvm(const MatrixXd& X, VectorXd y, const svm_parameter& settings) {
  std::vector<std::vector<svm_node>> nodes;
  std::vector<svm_node*> rows;
  for (const auto& x : X.rowwise()) {
    std::vector<svm_node>& row = nodes.emplace_back();
    if (settings.kernel_type == PRECOMPUTED) row.push_back({0, static_cast<double>(nodes.size())});
    for (int j = 0; j < x.size(); ++j) row.push_back({j + 1, x[j]});
    row.push_back({-1, 0});
    rows.push_back(row.data());
  }
  const svm_problem data{static_cast<int>(rows.size()), y.data(), rows.data()};
  svm_set_print_string_function([](const char* /*message*/) {});
  svm_model* model = svm_train(&data, &settings);
  const Index classes = model->nr_class;
  MatrixXd values(pl::detail::svm::pair_count(classes), X.rows());
  for (Index i = 0; i < X.rows(); ++i) svm_predict_values(model, data.x[i], values.col(i).data());
  values.transposeInPlace();

  PeerAnswer answer{values, peer_dual(*model, y, values)};
  for (Index a = 0; a < classes && model->label != nullptr; ++a) {
    for (Index b = a + 1; b < classes; ++b) {
      const Index ours = pl::detail::svm::pair_index(classes - 1 - b, classes - 1 - a, classes);
      const double sign = model->label[a] > model->label[b] ? 1 : -1;
      answer.values.col(ours) = sign * values.col(pl::detail::svm::pair_index(a, b, classes));
    }
  }
  svm_free_and_destroy_model(&model);
  return answer;
}

/// LIBSVM keeps kernel values in `float`, and that bounds its accuracy.
template <class Fit>
void check_against_libsvm(const plain::Sample& sample, int formulation, const Fit& fit) {
  const double gamma = 1 / static_cast<double>(sample.X.cols());
  for (const pl::Kernel& kernel :
       {pl::Kernel::linear(), pl::Kernel::rbf(4 * gamma), pl::Kernel::polynomial(3, gamma, 1),
        pl::Kernel::sigmoid(gamma / 8, -0.5), pl::Kernel::precomputed()}) {
    CAPTURE(kernel, formulation);
    const MatrixXd X = kernel.type() == pl::Kernel::Type::precomputed
                           ? plain::kernel_matrix(pl::Kernel::rbf(gamma), sample.X, sample.X)
                           : sample.X;
    const PeerAnswer theirs = ask_libsvm(X, sample.y, peer_settings(formulation, kernel));
    const auto [model, report] = fit(X, kernel);
    CHECK(report.status == pl::Status::converged);
    CHECK_THAT(report.certificate.dual, WithinRel(theirs.dual, 1e-6));
    CHECK(support::max_abs_error(model.decision_function(X), theirs.values) <
          1e-3 * std::max(1.0, theirs.values.cwiseAbs().maxCoeff()));
  }
}

}  // namespace

TEST_CASE("objectives and decision values agree with LIBSVM") {
  if (!support::data_path("svm/heart_scale")) SKIP("the benchmark data are absent");
  const std::string name = GENERATE("heart_scale", "svmguide1", "letter.scale", "cpusmall");
  CAPTURE(name);
  const plain::Sample sample =
      name == "letter.scale" ? peer_sample(name, 400, 4) : peer_sample(name, 400);
  if (name != "cpusmall") {
    check_against_libsvm(sample, C_SVC, [&](const MatrixXd& X, const pl::Kernel& kernel) {
      return pl::fit_svc(X, sample.y, {.C = 2, .kernel = kernel, .tolerance = 1e-8});
    });
    check_against_libsvm(sample, NU_SVC, [&](const MatrixXd& X, const pl::Kernel& kernel) {
      return pl::fit_nu_svc(X, sample.y, {.nu = 0.6, .kernel = kernel, .tolerance = 1e-7});
    });
  }
  check_against_libsvm(sample, NU_SVR, [&](const MatrixXd& X, const pl::Kernel& kernel) {
    return pl::fit_nu_svr(X, sample.y, {.C = 2, .nu = 0.2, .kernel = kernel, .tolerance = 1e-8});
  });
  check_against_libsvm(sample, EPSILON_SVR, [&](const MatrixXd& X, const pl::Kernel& kernel) {
    return pl::fit_svr(X, sample.y, {.C = 2, .epsilon = 0.2, .kernel = kernel, .tolerance = 1e-8});
  });
  check_against_libsvm(sample, ONE_CLASS, [&](const MatrixXd& X, const pl::Kernel& kernel) {
    return pl::fit_one_class(X, {.nu = 0.2, .kernel = kernel, .tolerance = 1e-8});
  });
}

#else

TEST_CASE("objectives and decision values agree with LIBSVM") { SKIP("LIBSVM is not installed"); }

#endif
