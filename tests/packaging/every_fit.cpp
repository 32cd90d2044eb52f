// Somebody's C++17 program, for other toolchains: each family of fit against a known answer, on one
// thread and on two, and models through files. It writes into the current folder.

#include <cmath>
#include <filesystem>
#include <iostream>
#include <plumbline/io/json.hpp>
#include <plumbline/plumbline.hpp>
#include <random>
#include <sstream>

namespace {

namespace pl = plumbline;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

int failures = 0;

void expect(const char* what, bool holds) {
  if (holds) return;
  std::cerr << "Wrong: " << what << '\n';
  ++failures;
}

bool is_near(const VectorXd& a, const VectorXd& b, double tolerance) {
  return ((a - b).array().abs() <= tolerance).all();
}

/// y = X b + 1 exactly.
struct Plane {
  MatrixXd X;
  VectorXd b;
  VectorXd y;

  Plane(Index rows, Index cols) : X(rows, cols), b(VectorXd::LinSpaced(cols, -1, 1)) {
    std::minstd_rand random;  // NOLINT(cert-msc*)
    for (Index k = 0; k < X.size(); ++k) X(k) = static_cast<double>(random() % 2001) / 1000 - 1;
    y = X.lazyProduct(b).array() + 1;
  }

  template <class Model>
  bool is_found_by(const Model& model, double tolerance) const {
    return is_near(model.coefficients(), b, tolerance);
  }
};

void least_squares() {
  const Plane small(12, 3);
  expect("small", small.is_found_by(pl::fit_least_squares(small.X, small.y).model, 1e-12));
  const Plane wide(30, 90);
  expect("wide",
         is_near(pl::fit_least_squares(wide.X, wide.y).model.predict(wide.X), wide.y, 1e-9));

  const Plane tall(9000, 50);
  pl::LeastSquaresOptions options;
  options.threads = 1;
  const pl::LinearModel one = pl::fit_least_squares(tall.X, tall.y, options).model;
  expect("tall", tall.is_found_by(one, 1e-9));
  options.threads = 2;
  const pl::LinearModel two = pl::fit_least_squares(tall.X, tall.y, options).model;
  expect("least squares on two threads", two.coefficients() == one.coefficients());
  const Eigen::SparseMatrix<double> sparse = tall.X.sparseView();
  expect("sparse", tall.is_found_by(pl::fit_least_squares(sparse, tall.y).model, 1e-9));
}

void analysis(const Plane& plane) {
  expect("rank", pl::diagnose(plane.X).rank == plane.X.cols());
  expect("ridge path", plane.is_found_by(pl::fit_ridge_path(plane.X, plane.y).model, 0.01));

  // The slope is 0.6, the residuals' variance 0.4 / 2, and x's sum of squares 10.
  const pl::Inference line = pl::infer(MatrixXd{{0}, {1}, {3}, {4}}, VectorXd{{-1, -1, 1, 1}});
  expect("standard error", std::abs(line.standard_errors[0] - std::sqrt(0.02)) < 1e-12);

  pl::InferenceOptions options;
  options.absorb = Eigen::VectorXi::LinSpaced(plane.y.size(), 0, 9);
  const VectorXd shifted = plane.y + options.absorb.col(0).cast<double>();
  expect("fixed effects", plane.is_found_by(pl::infer(plane.X, shifted, options).model, 1e-8));
}

void streams(const Plane& plane) {
  pl::NormalEquations<> sums(plane.X.cols());
  sums.add(plane.X, plane.y);
  expect("sums", plane.is_found_by(sums.solve().model, 1e-9));
  pl::RecursiveLeastSquares<double> recursive(plane.X.cols());
  for (Index i = 0; i < plane.X.rows(); ++i) recursive.update(plane.X.row(i), plane.y[i]);
  expect("recursive", plane.is_found_by(recursive.model(), 1e-9));
}

void losses(const Plane& plane) {
  const auto fit = [&](const pl::Loss& loss, const VectorXd& y) {
    pl::LinearOptions options;
    options.loss = loss;
    options.lasso = 1e-3;
    const auto [model, report] = pl::fit_linear(plane.X, y, options);
    return report.status == pl::Status::converged && plane.is_found_by(model, 0.01);
  };
  expect("lasso", fit(pl::Loss::squared(), plane.y));
  expect("Huber", fit(pl::Loss::huber(1), plane.y));
  expect("quantile", fit(pl::Loss::quantile(0.5), plane.y));
  expect("Poisson", fit(pl::Loss::poisson(), plane.y.array().exp()));
  expect("logistic", fit(pl::Loss::logistic(), 1 / (1 + (-plane.y).array().exp())));
}

void support_vectors(const Plane& plane) {
  const VectorXd labels = (plane.y.array() > 1).cast<double>();
  pl::SvcOptions options;
  options.C = 1000;
  options.kernel = pl::Kernel::rbf();
  options.threads = 1;
  const pl::SvcModel one = pl::fit_svc(plane.X, labels, options).model;
  expect("SVC", one.predict(plane.X) == labels);
  options.threads = 2;
  expect("SVC on two threads", pl::fit_svc(plane.X, labels, options).model.bias() == one.bias());
  expect("linear SVR", plane.is_found_by(pl::fit_svr(plane.X, plane.y).model, 0.1));
  expect("one class", pl::fit_one_class(plane.X).report.status == pl::Status::converged);
}

void files() {
  const std::filesystem::path path = "modèles/model";
  std::filesystem::create_directory(path.parent_path());

  // Some standard libraries have no from_chars for double.
  std::stringstream data("-1 1:0.1 2:1e-400\r\n+1 1:0.30000000000000004 2:-5e-324\n");
  const auto [X, y] = pl::read_libsvm(data);
  expect("numbers", X == MatrixXd{{0.1, 0}, {0.30000000000000004, -5e-324}});
  const pl::SvcModel model = pl::fit_svc(X, y).model;
  pl::save_json(path, model);
  pl::write_libsvm_model(path, pl::load_json<pl::SvcModel>(path));  // Over the first.
  expect("saved SVC", pl::read_libsvm_model<pl::SvcModel>(path).bias() == model.bias());

  const pl::Table table{{"y", {1, 3, 12, 14}}, {"x", {0, 1, 0, 1}}, {"side", {"e", "e", "w", "w"}}};
  const pl::Design design("y ~ x + side", table);
  const auto rows = design.apply(table);
  pl::save_json(path, pl::TableModel(design, pl::fit_least_squares(rows.X, rows.y).model));
  const double served = pl::load_json<pl::TableModel>(path).predict_one({{"x", 2}, {"side", "w"}});
  expect("saved formula", std::abs(served - 16) < 1e-9);
}

}  // namespace

int main() {
  std::cout << to_string(pl::detail::default_isa()) << '\n';
  expect("threads", pl::detail::worker_count(2) == 2);
  const Plane plane(400, 20);
  least_squares();
  analysis(plane);
  streams(plane);
  losses(plane);
  support_vectors(plane);
  files();
  return failures == 0 ? 0 : 1;
}
