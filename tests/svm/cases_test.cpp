// The small inputs that break other tools, against answers computed to 150 digits.
#include "support/cases.hpp"

#include <cmath>
#include <string>
#include <vector>

#include "plumbline/io/libsvm.hpp"
#include "support/exact.hpp"
#include "svm/plain_loops.hpp"

namespace pl = plumbline;

namespace {

auto read_svm_case(const std::string& name) {
  return pl::read_libsvm(support::case_path(name + ".svm"));
}

template <class Fit>
void check_svm_case(const std::string& name, const Eigen::MatrixXd& X, const Fit& fit,
                    double objective_tolerance, double decision_tolerance) {
  const double objective = support::expected_value(name, "objective");
  CHECK_THAT(fit.report.certificate.primal, WithinRel(objective, objective_tolerance));
  CHECK_THAT(fit.report.certificate.dual, WithinRel(objective, objective_tolerance));
  CHECK(support::max_abs_error(fit.model.decision_function(X),
                               support::expected_vector(name, "decision_values")) <=
        decision_tolerance);
  const auto& rows = fit.model.support_indices();
  CHECK(
      support::max_abs_error(
          Eigen::VectorX<Eigen::Index>::Map(rows.data(), std::ssize(rows)).template cast<double>(),
          support::expected_vector(name, "support_rows_0based")) == 0);
}

}  // namespace

TEST_CASE("oneclass_small_nu: the tolerance is relative to the bias") {
  const auto [X, y] = read_svm_case("oneclass_small_nu");
  const auto solver = GENERATE(pl::Solver::automatic, pl::Solver::textbook_smo);
  const auto fit =
      pl::fit_one_class(X, {.nu = 1e-5, .kernel = pl::Kernel::rbf(0.1), .solver = solver});
  CHECK(fit.report.status == pl::Status::converged);
  check_svm_case("oneclass_small_nu", X, fit, 1e-3, 1.2544639465061225e-07);
}

TEST_CASE("svc_platt_disagrees: the labels follow the decision values") {
  const auto [X, y] = read_svm_case("svc_platt_disagrees");
  const auto fit = pl::fit_svc(X, y, {.C = 0.1, .kernel = pl::Kernel::rbf(0.5)});
  CHECK(fit.report.status == pl::Status::converged);
  check_svm_case("svc_platt_disagrees", X, fit, 1e-6, 1e-4);
  CHECK(fit.model.predict(X) ==
        support::expected_vector("svc_platt_disagrees", "predicted_labels"));
}

TEST_CASE("svc_poly_stall: kernel values of 1e12 give the answer, and no false proof") {
  const auto [X, y] = read_svm_case("svc_poly_stall");
  const auto fit = pl::fit_svc(X, y, {.C = 100, .kernel = pl::Kernel::polynomial(4, 1, 1)});
  CHECK(fit.report.status == pl::Status::precision_limit);
  CHECK(fit.report.iterations < 100'000);
  REQUIRE(fit.report.warnings.size() == 1);
  CHECK_THAT(fit.report.warnings[0], ContainsSubstring("standardize"));
  const double objective = support::expected_value("svc_poly_stall", "objective");
  CHECK_THAT(fit.report.certificate.dual, WithinRel(objective, 1e-2));
  CHECK(fit.model.predict(X) == y);
}

TEST_CASE("svc_poly_stall: its kernel values, as doubles, do not fix the optimum within 1e-4") {
  using support::Quad;
  const auto data = read_svm_case("svc_poly_stall");
  const Eigen::VectorXd rows = support::expected_vector("svc_poly_stall", "support_rows_0based");
  const auto x = [&](std::size_t k) { return Quad{data.X(std::lround(rows.data()[k]), 0)}; };
  const auto y = [&](std::size_t k) { return data.y[std::lround(rows.data()[k])]; };
  // The optimum on the four support vectors, whose multipliers are all free: K beta + bias = y and
  // sum(beta) = 0. Each kernel value is exact, or so many ulps from its double.
  const auto optimum = [&](double ulps) {
    std::vector<std::vector<Quad>> columns(6, {1, 1, 1, 1, 0});
    for (std::size_t j = 0; j < 4; ++j) {
      for (std::size_t i = 0; i < 4; ++i) {
        const Quad base = x(i) * x(j) + 1;
        const Quad exact = base * base * base * base;
        const auto held = static_cast<double>(exact);
        const double ulp = std::nextafter(held, 2 * held) - held;
        columns[j][i] = ulps == 0 ? exact : Quad{held} + ulps * ulp * y(i) * y(j);
        CHECK(static_cast<double>(columns[j][i]) == held);
      }
      columns[j][4] = 1;
      columns[5][j] = y(j);
    }
    const std::vector<Quad> beta = support::householder_solve(columns);
    double objective = 0;
    for (std::size_t i = 0; i < 4; ++i) {
      const double alpha = y(i) * static_cast<double>(beta[i]);
      CHECK((alpha > 0 && alpha < 100));
      objective += alpha / 2;
    }
    return objective;
  };
  const double objective = support::expected_value("svc_poly_stall", "objective");
  CHECK_THAT(optimum(0), WithinRel(objective, 1e-7));
  CHECK(optimum(-0.49) - optimum(0.49) > 3e-4 * objective);  // No figure is within 1e-4 of both.
}

TEST_CASE("svc_poly_stall converges once its rounding is allowed for, or scaled away") {
  const auto [X, y] = read_svm_case("svc_poly_stall");
  const pl::Kernel kernel = pl::Kernel::polynomial(4, 1, 1);
  const pl::SvcFit fit = pl::fit_svc(X, y, {.C = 100, .kernel = kernel, .tolerance = 0.03});
  CHECK(fit.report.status == pl::Status::converged);
  CHECK_THAT(fit.report.certificate.primal,
             WithinRel(support::expected_value("svc_poly_stall", "objective"), 0.03));
  CHECK(pl::fit_svc(X, y, {.C = 100, .kernel = kernel, .standardize = true}).report.status ==
        pl::Status::converged);
}

TEST_CASE("svc_rbf_timestamp: distances do not cancel, and a rebuilt model has the same bits") {
  const auto [X, y] = read_svm_case("svc_rbf_timestamp");
  const auto fit = pl::fit_svc(X, y, {.C = 10, .kernel = pl::Kernel::rbf(0.015625)});
  CHECK(fit.report.status == pl::Status::converged);
  check_svm_case("svc_rbf_timestamp", X, fit, 1e-6, 1e-4);
  const pl::SvcModel rebuilt(fit.model.parts(), fit.model.class_parts());
  CHECK(rebuilt.decision_function(X) == fit.model.decision_function(X));
}

TEST_CASE("svc_unscaled_linear converges, and smo gets there by its direct solve") {
  const auto [X, y] = read_svm_case("svc_unscaled_linear");
  const auto solver = GENERATE(pl::Solver::automatic, pl::Solver::smo);
  const auto fit = pl::fit_svc(X, y, {.solver = solver});
  CHECK(fit.report.status == pl::Status::converged);
  CHECK((solver != pl::Solver::smo || fit.report.direct_steps > 0));
  check_svm_case("svc_unscaled_linear", X, fit, 1e-4, 0.01);
}

TEST_CASE("svc_zero_weight_class equals the two-class fit") {
  const support::Case data = support::read_case("svc_zero_weight_class");
  const auto fit = pl::fit_svc(data.X, data.y, data.weights, {.tolerance = 1e-8});
  CHECK(fit.report.status == pl::Status::converged);
  CHECK(fit.model.classes() == Eigen::Vector2d(1, 2));
  check_svm_case("svc_zero_weight_class", data.X, fit, 1e-6, 1e-4);
  CHECK(fit.model.predict(data.X) ==
        support::expected_vector("svc_zero_weight_class", "predicted_labels"));
}
