// A network's last layer is linear, so with the layers before it frozen one fit trains it exactly:
// a column of y for each class, and one factorisation for them all.
#include <Eigen/Core>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <numbers>
#include <plumbline/least_squares.hpp>

#include "support/random.hpp"

namespace pl = plumbline;

namespace {

constexpr pl::Index classes = 6;
constexpr pl::Index hidden_units = 512;

struct Spirals {
  Eigen::MatrixXf points;
  /// One-hot.
  Eigen::MatrixXf labels;
};

/// Interleaved arms, which no straight lines can separate.
Spirals spirals(support::Random& random, pl::Index count) {
  Spirals data{Eigen::MatrixXf(count, 2), Eigen::MatrixXf::Zero(count, classes)};
  for (pl::Index i = 0; i < count; ++i) {
    const pl::Index arm = random.index(classes);
    const double radius = random.uniform(0.1, 1);
    const double angle = 2 * std::numbers::pi * (radius + static_cast<double>(arm) / classes) +
                         0.15 * random.normal();
    data.points(i, 0) = static_cast<float>(radius * std::cos(angle));
    data.points(i, 1) = static_cast<float>(radius * std::sin(angle));
    data.labels(i, arm) = 1;
  }
  return data;
}

/// The frozen part: a layer of rectified units. Its weights are random here; yours would be
/// trained.
Eigen::MatrixXf activations(const Eigen::MatrixXf& points) {
  support::Random random(2);
  Eigen::MatrixXf hidden(points.rows(), hidden_units);
  for (auto unit : hidden.colwise()) {
    const Eigen::VectorXf w = random.vector(3).cast<float>();
    unit = (w[0] * points.col(0).array() + w[1] * points.col(1).array() + w[2] / 2).max(0);
  }
  return hidden;
}

double percent_right(const Eigen::MatrixXd& scores, const Eigen::MatrixXf& labels) {
  double right = 0;
  for (pl::Index i = 0; i < scores.rows(); ++i) {
    pl::Index best = 0;
    scores.row(i).maxCoeff(&best);
    right += labels(i, best);
  }
  return 100 * right / static_cast<double>(scores.rows());
}

}  // namespace

int main() {
  support::Random random(1);
  const Spirals train = spirals(random, 20000);
  const Spirals test = spirals(random, 5000);

  // The float activations are read in place. Some units never fire, so a ridge is wanted.
  const auto [layer, report] =
      pl::fit_least_squares(activations(train.points), train.labels, {.ridge = 0.01});
  const auto linear = pl::fit_least_squares(train.points, train.labels).model;

  std::cout << report << "\nThe layer has " << layer.features() << " x " << layer.outputs()
            << " weights and " << layer.intercept().size() << " biases.\nHeld-out accuracy on "
            << classes << " spirals: " << std::setprecision(3)
            << percent_right(layer.predict(activations(test.points)), test.labels) << "%, against "
            << percent_right(linear.predict(test.points), test.labels)
            << "% with no hidden layer.\n";
}
