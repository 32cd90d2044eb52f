// Every rank runs every test. All make the same data from a seed, and pass on their share. Only
// CHECK is used, so that a failure on one rank does not take it out of step.
#include "plumbline/mpi.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "plumbline/least_squares.hpp"
#include "plumbline/linear.hpp"
#include "support/cases.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/exact.hpp"
#include "support/nist.hpp"
#include "support/random.hpp"

namespace {

namespace pl = plumbline;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using support::max_abs_error;
using support::max_rel_error;

struct World {
  int rank = 0;
  int size = 1;

  World() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
  }
  ~World() { MPI_Finalize(); }

  bool is_last() const { return rank == size - 1; }
} const world;

Index values_reduced = 0;

/// This rank's rows. Shares are uneven, and of four ranks the first has none.
template <class Matrix>
Matrix share(const Matrix& all) {
  const auto boundary = [&](int rank) {
    if (world.size == 4 && rank == 1) return Index{0};
    return all.rows() * rank * rank / (world.size * world.size);
  };
  return all.middleRows(boundary(world.rank), boundary(world.rank + 1) - boundary(world.rank));
}

bool is_same_everywhere(const VectorXd& here) {
  VectorXd first = here;
  MPI_Bcast(first.data(), static_cast<int>(first.size()), MPI_DOUBLE, 0, MPI_COMM_WORLD);
  return first == here;
}

}  // namespace

// Counts the traffic, through MPI's profiling interface.
int MPI_Reduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
               int root, MPI_Comm comm) {
  values_reduced += count;
  return PMPI_Reduce(sendbuf, recvbuf, count, datatype, op, root, comm);
}

TEST_CASE("spread rows give the exact fit, and the same bits on every rank") {
  const auto mode = GENERATE(pl::Intercept::free, pl::Intercept::none, pl::Intercept::penalized);
  const auto [condition, ridge] =
      GENERATE(std::pair(10.0, 0.0), std::pair(1e10, 0.0), std::pair(1e10, 1e-9));
  support::Random random(1);
  MatrixXd X = random.conditioned(500, 8, condition);
  if (mode == pl::Intercept::free) X.col(3) = VectorXd::LinSpaced(500, 1.75e9, 1.75e9 + 499);
  const VectorXd y = random.vector(500);
  VectorXd weights = (5 * random.vector(500)).array().tanh() + 1;
  weights.head(130).setZero();

  const auto [model, report] = pl::mpi::fit_least_squares(
      MPI_COMM_WORLD, share(X), share(y), share(weights), {.ridge = ridge, .intercept = mode});
  const auto exact = support::exact_fit(X, y, mode, ridge, weights);
  CHECK(max_rel_error(model.coefficients(), exact.coefficients) < 1e-14);
  CHECK_THAT(model.intercept(), WithinRel(exact.intercept, 1e-14));
  CHECK(report.rows == (weights.array() > 0).count());
  CHECK(is_same_everywhere(model.coefficients()));
}

TEST_CASE("spread rows pass the batch cases") {
  const std::string name =
      GENERATE("ls_celsius_kelvin", "ls_cubic_years", "ls_dummy_trap", "ls_weights_zero_repeat");
  const std::string key = name == "ls_weights_zero_repeat" ? "ols/" : "";
  const auto data = support::read_case(name);
  const auto [model, report] =
      pl::mpi::fit_least_squares(MPI_COMM_WORLD, share(data.X), share(data.y), share(data.weights));
  CHECK(max_rel_error(model.coefficients(), support::expected_vector(name, key + "coef")) < 1e-12);
  CHECK(static_cast<double>(report.rank) == support::expected_value(name, key + "rank_centered"));
}

TEST_CASE("spread rows give the batch fit's digits on the NIST problems") {
  for (const std::string& name : support::nist_names) {
    const auto problem = support::read_nist(name);
    CAPTURE(name);
    const pl::LeastSquaresOptions options{
        .intercept = problem->has_intercept ? pl::Intercept::free : pl::Intercept::none};
    const auto spread =
        pl::mpi::fit_least_squares(MPI_COMM_WORLD, share(problem->X), share(problem->y), options);
    CHECK(max_rel_error(
              spread.model.coefficients(),
              pl::fit_least_squares(problem->X, problem->y, options).model.coefficients()) < 5e-16);
  }
}

TEST_CASE("every shape and method takes the same path on all ranks") {
  const auto [m, n, outputs] =
      GENERATE(std::tuple(1, 3, 1), std::tuple(3, 2, 2), std::tuple(12, 30, 2),
               std::tuple(300, 20, 9), std::tuple(3000, 230, 1));
  const auto method =
      GENERATE(pl::Method::automatic, pl::Method::pseudo_inverse, pl::Method::iterative);
  CAPTURE(m, n, method);
  support::Random random(2);
  const MatrixXd X = random.matrix(m, n);
  const MatrixXd Y = random.matrix(m, outputs);
  const pl::LeastSquaresOptions options{.method = method};
  const auto batch = pl::fit_least_squares(X, Y, options).model;
  const auto spread =
      GENERATE(false, true)
          ? pl::mpi::fit_least_squares(MPI_COMM_WORLD, share(X).sparseView(), share(Y), options)
          : pl::mpi::fit_least_squares(MPI_COMM_WORLD, share(X), share(Y), options);
  CHECK(max_abs_error(spread.model.coefficients(), batch.coefficients()) < 1e-11);
  CHECK(max_abs_error(spread.model.intercept(), batch.intercept()) < 1e-11);
}

TEST_CASE("a rank may pass empty matrices, and weights that the others do not") {
  support::Random random(3);
  const MatrixXd X = random.matrix(50, 3);
  const VectorXd y = random.vector(50);
  const VectorXd weights = 1e6 * random.vector(50).array().exp();
  const auto fit = world.is_last()
                       ? pl::mpi::fit_least_squares(MPI_COMM_WORLD, X, y, weights)
                       : pl::mpi::fit_least_squares(MPI_COMM_WORLD, MatrixXd(), VectorXd());
  CHECK(max_rel_error(fit.model.coefficients(),
                      support::exact_fit(X, y, pl::Intercept::free, 0, weights).coefficients) <
        1e-15);
}

TEST_CASE("traffic does not grow with the rows") {
  support::Random random(4);
  for (const Index m : {1000, 100'000}) {
    const MatrixXd X = random.matrix(m, 40);
    const VectorXd y = X * random.vector(40);
    values_reduced = 0;
    pl::mpi::fit_least_squares(MPI_COMM_WORLD, X, y);
    CHECK(values_reduced > 40 * 40 / 2);
    CHECK(values_reduced < 2 * 42 * 42);
  }
}

TEST_CASE("bad input on one rank raises the same error on all") {
  support::Random random(5);
  MatrixXd X = random.matrix(30, 3);
  VectorXd y = random.vector(30);
  VectorXd weights = VectorXd::Ones(30);
  pl::LeastSquaresOptions options;
  const auto fit = [&] {
    return pl::mpi::fit_least_squares(MPI_COMM_WORLD, X, y, weights, options);
  };
  const auto spoil = [&](const auto& change, const std::string& message) {
    const std::tuple saved(X, y, weights, options);
    if (world.is_last()) change();
    CHECK_THROWS_SAYING(fit(), pl::InvalidInput, message);
    std::tie(X, y, weights, options) = saved;
  };
  const std::string place = "on rank " + std::to_string(world.size - 1) + ", ";
  spoil([&] { X(17, 1) = std::numeric_limits<double>::quiet_NaN(); },
        place + "X is NaN at row 17, column 1");
  spoil([&] { y[4] = std::numeric_limits<double>::infinity(); }, place + "y is inf at row 4");
  spoil([&] { weights[2] = -1; }, place + "weights is -1 at row 2");
  spoil([&] { weights.conservativeResize(5); }, place + "weights has 5 rows");
  spoil([&] { y.conservativeResize(5); }, place + "y has 5 rows");
  spoil([&] { options.ridge = -1; }, place + "ridge is -1");
  if (world.size > 1) {
    spoil([&] { options.ridge = 2; }, "ridge ranges from 0 to 2");
    spoil([&] { X = random.matrix(30, 4); }, "columns of X ranges from 3 to 4");
    CHECK_THROWS_SAYING(
        world.is_last() ? pl::mpi::fit_least_squares(MPI_COMM_WORLD, X.sparseView(), y) : fit(),
        pl::InvalidInput, "storage of X");
  }
  CHECK_THROWS_SAYING(pl::mpi::fit_least_squares(MPI_COMM_WORLD, MatrixXd(), VectorXd()),
                      pl::InvalidInput, "no rows");
  CHECK_THROWS_SAYING(pl::mpi::fit_least_squares(MPI_COMM_NULL, X, y), pl::InvalidInput, "NULL");
  options = {.method = pl::Method::cholesky, .memory_limit = 10};
  CHECK_THROWS_SAYING(fit(), pl::ResourceLimit, "memory_limit");
  options = {};
  CHECK(fit().report.rows == 30 * world.size);
}

TEST_CASE("any failure between two reductions reaches every rank") {
  const pl::detail::mpi::MpiReduction ranks(MPI_COMM_WORLD);
  double value = 1;
  const auto work = [&] {
    ranks.sum(&value, 1);
    if (world.is_last()) throw std::bad_alloc();
    ranks.sum(&value, 1);
  };
  CHECK_THROWS_SAYING(ranks.together(work), std::runtime_error, "bad_alloc");
  CHECK(value == world.size);
}

TEST_CASE("a throw of any type reaches every rank") {
  const auto entry = [](Index i) {
    if (world.is_last()) throw Index{i};
    return 1.0;
  };
  const MatrixXd X = support::Random(6).matrix(9, 2);
  CHECK_THROWS_SAYING(
      pl::mpi::fit_least_squares(MPI_COMM_WORLD, X, VectorXd::NullaryExpr(9, entry)),
      std::runtime_error, "other than a std::exception");
  CHECK(pl::mpi::fit_least_squares(MPI_COMM_WORLD, X, X.col(0)).report.rows == 9 * world.size);
}

TEST_CASE("an intercommunicator is refused") {
  if (world.size == 1) return;  // It takes two groups.
  const int side = world.rank % 2;
  MPI_Comm group = MPI_COMM_NULL;
  MPI_Comm both = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, side, world.rank, &group);
  MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, 1 - side, 0, &both);
  const MatrixXd X = support::Random(7).matrix(9, 2);
  CHECK_THROWS_SAYING(pl::mpi::fit_least_squares(both, X, X.col(0)), pl::InvalidInput,
                      "MPI_Intercomm_merge");
  MPI_Comm_free(&both);
  MPI_Comm_free(&group);
}

TEST_CASE("the run control of one rank stops them all together") {
  support::Random random(8);
  const MatrixXd X = random.conditioned(600, 40, 1e5);
  const VectorXd y = random.vector(600);
  const std::atomic<bool> cancel{true};
  pl::LeastSquaresOptions options{.method = GENERATE(pl::Method::cholesky, pl::Method::iterative)};
  const int way = GENERATE(0, 1, 2);
  CAPTURE(options.method, way);
  int calls = 0;
  if (world.is_last() && way == 0) options.time_limit = {};
  if (world.is_last() && way == 1) options.cancel = &cancel;
  if (world.is_last() && way == 2) options.observer = [&](const auto&) { return ++calls < 0; };

  const auto fit = pl::mpi::fit_least_squares(MPI_COMM_WORLD, share(X), share(y), options);
  // The one pass of refinement that follows an observer's refusal may be enough.
  const bool has_finished = way == 2 && options.method == pl::Method::cholesky;
  if (!has_finished) {
    CHECK(fit.report.status == (way == 0 ? pl::Status::time_limit : pl::Status::stopped));
    CHECK(fit.report.warnings.contains("not_converged"));
  }
  CHECK(calls == (world.is_last() && way == 2 ? 1 : 0));
  CHECK(is_same_everywhere(fit.model.coefficients()));
  CHECK(is_same_everywhere(VectorXd::Constant(1, static_cast<int>(fit.report.status))));
}

namespace {

/// Both are proven, so each one's bound must hold for the other.
void check_same_optimum(const pl::LinearReport& spread, const pl::LinearReport& whole) {
  CHECK(spread.status == pl::Status::converged);
  CHECK_THAT(spread.certificate.primal, WithinRel(whole.certificate.primal, 1e-8));
  CHECK(spread.certificate.dual <= whole.certificate.primal);
  CHECK(spread.nonzeros == whole.nonzeros);
}

}  // namespace

TEST_CASE("every smooth loss over the ranks reaches the optimum of one process") {
  const pl::Loss loss = GENERATE(pl::Loss::squared(), pl::Loss::logistic(), pl::Loss::poisson(),
                                 pl::Loss::gamma(), pl::Loss::tweedie(1.5), pl::Loss::huber(0.1));
  const auto [n, is_sparse, is_penalised] =
      GENERATE(std::tuple(5, false, false), std::tuple(5, false, true), std::tuple(30, true, false),
               std::tuple(300, true, true));
  CAPTURE(loss, n, is_penalised);
  constexpr Index m = 200;
  support::Random random(9);
  MatrixXd X = is_sparse ? MatrixXd(random.sparse(m, n, 4)) : random.matrix(m, n);
  X.col(0) = 100 + random.vector(m).array();
  const VectorXd y =
      0.5 +
      0.45 * (X.col(0) + X.col(1) + random.vector(m) - VectorXd::Constant(m, 100)).array().tanh();
  VectorXd weights = random.vector(m).array().exp();
  weights.head(10).setZero();
  pl::LinearOptions options{.loss = loss, .offset = 0.1 * random.vector(m)};
  if (is_penalised) {
    options.ridge = 0.1;
    options.lasso = 1;
    options.lower = VectorXd::Constant(n, -0.01);
    options.standardize = !is_sparse;
  }
  const auto whole = pl::fit_linear(X, y, weights, options);
  pl::LinearOptions own = options;
  own.offset = share(options.offset);
  const auto spread =
      is_sparse ? pl::mpi::fit_linear(MPI_COMM_WORLD, share(X).sparseView(), share(y),
                                      share(weights), own)
                : pl::mpi::fit_linear(MPI_COMM_WORLD, share(X), share(y), share(weights), own);
  check_same_optimum(spread.report, whole.report);
  CHECK(pl::certify(X, y, weights, spread.model, options).relative_gap < 2e-8);
  CHECK(is_same_everywhere(spread.model.coefficients()));
}

TEST_CASE("a path over the ranks is that of one process, though only one rank has rows") {
  support::Random random(10);
  const MatrixXd X = random.matrix(30, 60);
  const VectorXd y = X.col(3) + random.vector(30);
  const std::vector<double> lassos{3, 20, 0.5};
  const auto whole = pl::fit_linear_path(X, y, lassos);
  const auto spread =
      world.is_last() ? pl::mpi::fit_linear_path(MPI_COMM_WORLD, X, y, lassos)
                      : pl::mpi::fit_linear_path(MPI_COMM_WORLD, MatrixXd(), VectorXd(), lassos);
  for (std::size_t k = 0; k < lassos.size(); ++k)
    check_same_optimum(spread.at(k).report, whole[k].report);
}

TEST_CASE("classes that lie on different ranks make one classifier") {
  const int classes = GENERATE(2, 4);
  support::Random random(11);
  MatrixXd X = random.matrix(120, 3);
  Eigen::VectorXi labels(120);
  for (int i = 0; i < 120; ++i) labels[i] = 7 - 3 * (i * classes / 120);
  X.col(1) += labels.cast<double>() / 3;
  const auto whole = pl::fit_logistic(X, labels, {.ridge = 1});
  const auto spread = pl::mpi::fit_logistic(MPI_COMM_WORLD, share(X), share(labels), {.ridge = 1});
  check_same_optimum(spread.report, whole.report);
  CHECK(spread.model.classes() == whole.model.classes());
  CHECK(max_abs_error(spread.model.coefficients(), whole.model.coefficients()) < 1e-4);

  X.col(2) = labels.cast<double>();
  const auto separated = pl::mpi::fit_logistic(MPI_COMM_WORLD, share(X), share(labels)).report;
  CHECK(separated.status == pl::Status::no_optimum);
  CHECK(std::ranges::count(separated.divergent_columns, 2) == 1);
}

TEST_CASE("a linear fit fails, or stops, on every rank if it does on one") {
  support::Random random(12);
  const MatrixXd X = random.matrix(30, 3);
  VectorXd y = random.vector(30).array().exp();
  const pl::LinearOptions usual{.loss = pl::Loss::poisson(), .upper = VectorXd::Ones(3)};
  const auto fit_with = [&](const auto& change) {
    pl::LinearOptions options = usual;
    if (world.is_last()) change(options);
    return pl::mpi::fit_linear(MPI_COMM_WORLD, X, y, options).report;
  };
  const auto refuses = [&](const auto& change, const std::string& message) {
    CHECK_THROWS_SAYING(fit_with(change), pl::InvalidInput, message);
  };
  refuses([](auto& options) { options.loss = pl::Loss::quantile(0.5); }, "it must be smooth");
  if (world.size > 1) {
    refuses([](auto& options) { options.loss = pl::Loss::gamma(); }, "kind of loss ranges");
    refuses([](auto& options) { options.lasso = 2; }, "lasso is 0 at entry 0");
    refuses([](auto& options) { options.upper[2] = 3; }, "upper is 1 at entry 2");
    refuses([](auto& options) { options.upper = VectorXd(); }, "length of upper ranges");
  }
  const auto late = fit_with([](auto& options) { options.time_limit = {}; });
  CHECK(late.status == pl::Status::time_limit);
  CHECK_THAT(late.warnings.at(0), ContainsSubstring("allow more time"));
  const auto refuse = [](const pl::LinearProgress& /*progress*/) { return false; };
  CHECK(fit_with([&](auto& options) { options.observer = refuse; }).status == pl::Status::stopped);
  refuses([&](auto& /*options*/) { y[4] = -1; },
          "on rank " + std::to_string(world.size - 1) + ", y is -1 at row 4");
  CHECK_THROWS_SAYING(pl::mpi::fit_logistic(MPI_COMM_WORLD, MatrixXd(), VectorXd()),
                      pl::InvalidInput, "no rows");
  CHECK_THROWS_SAYING(pl::mpi::fit_logistic(MPI_COMM_WORLD, X, y, VectorXd::Zero(30)),
                      pl::InvalidInput, "all 0");
}
