// The problems on which the penalised and generalised fits race other libraries: public data, or
// generated data of the same shape and character in their place.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "linear_problems.hpp"
#include "plumbline/linear.hpp"
#include "support/real_data.hpp"

namespace bench {

/// `numeric` correlated columns, and then a 0/1 column for each level but the first of each factor,
/// whose early levels are the common ones. The targets suit the loss.
inline support::RealProblem generated_table(Eigen::Index rows, int numeric,
                                            const std::vector<int>& levels,
                                            const plumbline::Loss& loss) {
  support::Random random(5);
  std::vector<Eigen::Triplet<double>> entries;
  int columns = 0;
  for (int i = 0; i < rows; ++i) {
    const double shared = random.normal();
    for (columns = 0; columns < numeric; ++columns) {
      entries.emplace_back(i, columns, 0.6 * shared + 0.8 * random.normal());
    }
    for (const int count : levels) {
      const auto level = static_cast<int>(count * std::pow(random.uniform(), 2));
      if (level > 0) entries.emplace_back(i, columns + level - 1, 1.0);
      columns += count - 1;
    }
  }
  support::RealProblem problem{support::SparseRows(rows, columns), {}};
  problem.X.setFromTriplets(entries.begin(), entries.end());
  problem.y = problem.X * random.vector(columns) / std::sqrt(numeric + std::ssize(levels));
  for (double& y : problem.y) {
    y = loss.has_log_link() ? std::floor(std::exp(y / 2 - 2) + random.uniform())
                            : y + random.normal() / 2;
  }
  return problem;
}

struct LinearRace {
  std::string peer;  ///< Its name in linear_peers.py.
  std::optional<support::RealProblem> data;
  plumbline::LinearOptions options{};
  bool is_dense = false;
  bool is_stand_in = !data;
};

inline const std::vector<std::string>& linear_race_names() {
  static const std::vector<std::string> names{
      "riboflavin", "flights",      "r8",       "a9a_path", "a9a",
      "letter",     "motor_claims", "quantile", "huber",    "nonnegative"};
  return names;
}

inline LinearRace path_race(const std::string& name) {
  if (name == "r8" || name == "a9a_path") {
    const LinearProblem two = linear_problem(name == "r8" ? "r8" : "a9a");
    return {"glmnet",
            support::RealProblem{two.X, two.y.cwiseMax(0)},
            {.loss = plumbline::Loss::logistic(), .tolerance = 1e-6},
            false,
            two.name.starts_with("stand-in")};
  }
  const bool is_wide = name == "riboflavin";
  LinearRace race{
      "glmnet", is_wide ? support::riboflavin() : support::flights(), {.tolerance = 1e-6}, is_wide};
  if (race.data) return race;
  race.data = is_wide ? generated_table(71, 4088, {}, {})
                      : generated_table(327346, 2, {12, 31, 19, 16, 3, 104}, {});
  return race;
}

/// The first image from the others.
inline LinearRace nonnegative_race() {
  LinearRace race{"nnls",
                  support::libsvm_problem("mnist5k.parity"),
                  {.intercept = plumbline::Intercept::none, .lower = Eigen::VectorXd::Zero(4999)},
                  true};
  const Eigen::MatrixXd images =
      race.data ? Eigen::MatrixXd(race.data->X.transpose())
                : (Eigen::MatrixXd(generated_table(779, 5000, {}, {}).X).array() - 0.9)
                      .cwiseMax(0)
                      .matrix();
  race.data = support::RealProblem{images.rightCols(4999).sparseView(), images.col(0)};
  return race;
}

inline LinearRace linear_race(const std::string& name) {
  using plumbline::Loss;
  if (name == "nonnegative") return nonnegative_race();
  if (name == "a9a") {
    LinearRace race = path_race("a9a_path");
    race.peer = "logistic";
    race.options = {.loss = Loss::logistic(), .ridge = 1};
    return race;
  }
  if (name == "letter") {
    LinearRace race{"multinomial", support::libsvm_problem("letter.scale"), {.ridge = 1}, true};
    if (race.data) return race;
    race.data = generated_table(15000, 16, {}, {});
    race.data->y = (13 + 13 * race.data->y.array().tanh()).floor();
    return race;
  }
  if (name == "motor_claims") {
    LinearRace race{"glum", support::motor_claims(), {.loss = Loss::poisson(), .ridge = 10}};
    if (!race.data) race.data = generated_table(163212, 4, {3, 2, 2, 2, 2, 583}, Loss::poisson());
    race.options.offset = race.data->offset;
    if (race.is_stand_in) race.options.offset.setZero(163212);
    return race;
  }
  if (name != "quantile" && name != "huber") return path_race(name);
  LinearRace race{name,
                  support::wages(),
                  {.loss = name == "huber" ? Loss::huber(0.5) : Loss::quantile(0.9)},
                  true};
  if (!race.data) race.data = generated_table(28155, 3, {2, 2, 4, 2}, {});
  return race;
}

}  // namespace bench
