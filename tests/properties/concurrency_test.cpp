// The library has no shared state. `./run check threads` runs this under ThreadSanitizer.
#include <future>
#include <vector>

#include "plumbline/plumbline.hpp"
#include "properties/changes.hpp"
#include "support/catch.hpp"

namespace pl = plumbline;

namespace properties {
namespace {

TEST_CASE("concurrent fits to shared data all give the same bits") {
  support::Random random(1);
  const MatrixXd X = entries(1500, 24, 0.2, random);
  const VectorXd y = X.col(0) + entries(1500, 1, 0, random);
  const VectorXd labels = y.cwiseMax(0).cwiseSign();
  const pl::SvcModel shared = pl::fit_svc(X, labels, {.kernel = pl::Kernel::rbf()}).model;

  const auto fit_everything = [&](int threads) {
    std::vector<double> results{shared.decision_function(X, threads).sum(),
                                shared.predict_one(X.row(0)),
                                pl::diagnose(X, {.threads = threads}).condition};
    for (const auto method :
         {pl::Method::cholesky, pl::Method::pseudo_inverse, pl::Method::iterative}) {
      const auto fit = pl::fit_least_squares(X, y, {.method = method, .threads = threads});
      results.push_back(fit.model.intercept());
    }
    for (const auto solver :
         {pl::Solver::smo, pl::Solver::interior_point, pl::Solver::coordinate_descent}) {
      const auto fit = pl::fit_svc(X, labels, {.C = 0.05, .solver = solver, .threads = threads});
      results.push_back(fit.model.bias());
    }
    const pl::SvcOptions warm{
        .C = 2, .kernel = shared.kernel(), .threads = threads, .warm_start = shared};
    results.push_back(pl::fit_svc(X, labels, warm).model.bias());
    return results;
  };

  std::vector<std::future<std::vector<double>>> running;
  for (const int threads : {1, 2, 3}) {
    running.push_back(std::async(std::launch::async, fit_everything, threads));
  }
  const std::vector<double> own = fit_everything(1);
  for (auto& results : running) CHECK(results.get() == own);
}

}  // namespace
}  // namespace properties
