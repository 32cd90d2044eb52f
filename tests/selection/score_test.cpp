// Each score, on predictions that are given, against scikit-learn 1.9.1 and against plain loops.

#include <array>
#include <cmath>

#include "plumbline/selection/cross_validation.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

namespace score_test {

namespace pl = plumbline;
namespace selection = plumbline::detail::selection;
using Eigen::Index;
using Eigen::VectorXd;
using pl::detail::tabulate;
using pl::detail::to_double;
using Kind = selection::Target::Kind;

/// Rows 0 to 14 are one fold, and rows 15 to 39 the other.
struct Example {
  selection::Target target;
  selection::HeldOut all;

  pl::CrossValidation scored(const pl::Score& score, const pl::Folds& folds = halves()) const {
    const auto replay = [&](const selection::FoldJob& job) {
      const auto rows_of = [&](const pl::DenseMatrix& values) {
        pl::DenseMatrix some(job.held.size(), values.cols());
        for (Index k = 0; k < some.rows() && some.cols() > 0; ++k) {
          some.row(k) = values.row(job.held[k]);
        }
        return some;
      };
      job.deliver(0, {pl::Status::converged, pl::detail::picked(all.values, job.held),
                      rows_of(all.decision_values), rows_of(all.probabilities)});
    };
    return selection::CrossValidator(folds, 0, score, target, target.weights)
        .cross_validate(replay, {});
  }

  static pl::Folds halves() {
    return pl::Folds::given(tabulate(40, [](Index i) { return i < 15 ? 0 : 1; }));
  }
};

inline VectorXd uneven_weights() {
  return tabulate(40, [](Index i) { return 1 + to_double(i % 5) / 2; });
}

inline Example classes(Index count) {
  const VectorXd y = tabulate(40, [&](Index i) { return to_double(i * i / 3 % count); });
  pl::DenseMatrix p(40, count);
  VectorXd labels(40);
  for (Index i = 0; i < 40; ++i) {
    for (Index c = 0; c < count; ++c) {
      p(i, c) =
          to_double(1 + (i * (c + 2) + c) % 5) + (y[i] == to_double(c) ? 2 : 0) + to_double(c) / 4;
    }
    Index likeliest = 0;
    p.row(i).maxCoeff(&likeliest);
    p.row(i) /= p.row(i).sum();
    labels[i] = to_double(likeliest);
  }
  return {{Kind::label, y, uneven_weights(), tabulate(count, [](Index c) { return to_double(c); })},
          {pl::Status::converged, labels, p.col(1).array() - 0.5, p}};
}

inline Example quantities() {
  const VectorXd y = tabulate(40, [](Index i) { return to_double(i * i / 3 % 7); });
  const VectorXd f = tabulate(40, [&](Index i) { return y[i] / 2 + 1 + to_double(i % 3) / 4; });
  return {{Kind::quantity, y, uneven_weights()}, {pl::Status::converged, f, f}};
}

/// The score of all the rows, and those of the two folds.
inline void check_scores(const Example& example, const pl::Score& score,
                         const std::array<double, 3>& expected) {
  const pl::CrossValidation result = example.scored(score);
  CAPTURE(result.scored_by);
  CHECK_THAT(result.score, WithinRel(expected[0], 1e-14));
  CHECK_THAT(result.fold_scores[0], WithinRel(expected[1], 1e-14));
  CHECK_THAT(result.fold_scores[1], WithinRel(expected[2], 1e-14));
}

/// The folds weigh 30 and 50.
inline std::array<double, 3> mean_of_folds(double a, double b) {
  return {(3 * a + 5 * b) / 8, a, b};
}

TEST_CASE("weighted scores of classes are scikit-learn's") {
  const Example two = classes(2);
  check_scores(two, pl::Score::accuracy(), {0.90625, 0.85, 0.94});
  check_scores(two, pl::Score::balanced_accuracy(),
               {0.8986486486486487, 0.8269230769230769, 0.9375});
  check_scores(two, pl::Score::log_loss(),
               {0.48814574178457537, 0.4984785029778721, 0.4819460850685974});
  check_scores(two, pl::Score::auc(), mean_of_folds(0.9796380090497738, 0.985576923076923));

  const Example three = classes(3);
  check_scores(three, pl::Score::accuracy(), {0.5875, 0.6666666666666666, 0.54});
  check_scores(three, pl::Score::balanced_accuracy(),
               {0.6624338624338624, 0.7777777777777777, 0.5347222222222222});
  check_scores(three, pl::Score::log_loss(),
               {0.8469795061059454, 0.7992270043498043, 0.8756310071596302});
  check_scores(three, pl::Score::deviance(),
               mean_of_folds(2 * 0.7992270043498043, 2 * 0.8756310071596302));
  check_scores(three, pl::Score::auc(), mean_of_folds(0.8716150810630913, 0.7943327067669174));
}

TEST_CASE("weighted scores of quantities are scikit-learn's, in any unit") {
  Example example = quantities();
  check_scores(example, pl::Score::deviance(), {1.394140625, 1.6166666666666667, 1.260625});
  // Two folds of shares 3/8 and 5/8 deviate by the root of 15/64 times their distance.
  CHECK_THAT(example.scored(pl::Score::deviance()).standard_error,
             WithinRel(std::sqrt(15.0) / 8 * (1.6166666666666667 - 1.260625), 1e-14));
  const double unit = GENERATE(1.0, 0x1p600, 0x1p-600);
  example.target.y *= unit;
  example.target.weights *= unit;
  example.all.values *= unit;
  check_scores(example, pl::Score::rmse(),
               {unit * 1.1807373226082083, unit * 1.27148207485071, unit * 1.122775578644281});
  CHECK_THAT(example.scored(pl::Score::r_squared()).score, WithinRel(0.7036797183753446, 1e-14));
}

TEST_CASE("a proportion is scored as a row in each class") {
  support::Random random(4);
  const VectorXd y = tabulate(40, [&](Index /*i*/) { return to_double(random.index(4)) / 3; });
  const VectorXd f =
      tabulate(40, [&](Index i) { return std::round(3 * y[i] + random.normal()) - 1.5; });
  const VectorXd w = uneven_weights();
  pl::DenseMatrix p(40, 2);
  p.col(1) = 1 / (1 + (-f.array()).exp());
  p.col(0) = 1 - p.col(1).array();
  const Example example{{Kind::proportion, y, w, Eigen::Vector2d(0, 1)},
                        {pl::Status::converged, p.col(1), f, p}};
  double right = 0;
  double loss = 0;
  double ordered = 0;
  double pairs = 0;
  for (Index i = 0; i < 15; ++i) {
    right += w[i] * (f[i] > 0 ? y[i] : 1 - y[i]);
    loss += w[i] * (std::log1p(std::exp(f[i])) - y[i] * f[i]);
    for (Index j = 0; j < 15; ++j) {
      const double weight = w[i] * y[i] * w[j] * (1 - y[j]);
      pairs += weight;
      ordered += weight * ((f[i] > f[j] ? 0.5 : 0) + (f[i] >= f[j] ? 0.5 : 0));
    }
  }
  CHECK_THAT(example.scored(pl::Score::accuracy()).fold_scores[0], WithinRel(right / 30, 1e-14));
  CHECK_THAT(example.scored(pl::Score::log_loss()).fold_scores[0], WithinRel(loss / 30, 1e-14));
  CHECK_THAT(example.scored(pl::Score::auc()).fold_scores[0], WithinRel(ordered / pairs, 1e-14));
}

TEST_CASE("the caller's score sees each fold's rows, and may pass over a fold") {
  const Example example = classes(3);
  const auto last_row = [&](const pl::HeldOutRows& held) {
    const auto count = static_cast<Index>(held.rows.size());
    const Index first = held.rows.front();
    CHECK(held.y == example.target.y.segment(first, count));
    CHECK(held.weights == example.target.weights.segment(first, count));
    CHECK(held.predictions == example.all.values.segment(first, count));
    CHECK(held.probabilities == example.all.probabilities.middleRows(first, count));
    CHECK(held.classes == example.target.classes);
    return to_double(held.rows.back());
  };
  check_scores(example, pl::Score::maximize(last_row), mean_of_folds(14, 39));
  const pl::CrossValidation partial = example.scored(pl::Score::minimize(
      [](const pl::HeldOutRows& held) { return held.rows[0] == 0 ? std::nan("") : 7; }));
  CHECK(partial.score == 7);
  CHECK(std::isnan(partial.standard_error));
  CHECK(partial.probabilities == example.all.probabilities);
  CHECK(partial.decision_values == example.all.decision_values);
}

TEST_CASE("leaving out single rows keeps balanced accuracy, and has no AUC") {
  const Example example = classes(2);
  CHECK_THAT(example.scored(pl::Score::balanced_accuracy(), 40).score,
             WithinRel(0.8986486486486487, 1e-14));
  CHECK_THROWS_SAYING(example.scored(pl::Score::auc(), 40), pl::InvalidInput,
                      "no fold holds two classes");
}

TEST_CASE("a score that does not suit the model is refused") {
  CHECK_THROWS_SAYING(classes(2).scored(pl::Score::rmse()), pl::InvalidInput, "score is rmse");
  CHECK_THROWS_SAYING(quantities().scored(pl::Score::auc()), pl::InvalidInput, "score is auc");
  CHECK_THROWS_SAYING(quantities().scored(pl::Score::maximize({})), pl::InvalidInput,
                      "empty function");
}

}  // namespace score_test
