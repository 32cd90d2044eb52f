#include "plumbline/selection/partition.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "plumbline/selection/calibration.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

namespace partition_test {

namespace pl = plumbline;
using Eigen::Index;
using Eigen::VectorXd;
using pl::detail::tabulate;
using pl::detail::selection::Partition;

inline Partition divided(const pl::Folds& folds, Index rows, const VectorXd* classes = nullptr,
                         std::uint64_t seed = 0) {
  return pl::detail::selection::divide(folds, seed, VectorXd::Ones(rows), classes);
}

/// For each fold, a letter for each row: fitted, held, or neither.
inline std::vector<std::string> picture(const Partition& partition) {
  std::vector<std::string> lines;
  for (Index fold = 0; fold < partition.count(); ++fold) {
    const VectorXd kept = partition.weights_without(fold, VectorXd::Ones(partition.of_row.size()));
    std::string& line = lines.emplace_back();
    for (Index i = 0; i < kept.size(); ++i) {
      const char unfitted = partition.of_row[i] == fold ? 'H' : '.';
      line += kept[i] > 0 ? 'f' : unfitted;
    }
  }
  return lines;
}

using Picture = std::vector<std::string>;

TEST_CASE("folds in time order are those of scikit-learn's TimeSeriesSplit") {
  CHECK(picture(divided(pl::Folds::in_time_order(3, 2), 14)) ==
        Picture{"fff..HHH......", "ffffff..HHH...", "fffffffff..HHH"});
  const VectorXd times{{30, 10, 20, 30, 10, 20, 40}};
  CHECK(picture(divided(pl::Folds::in_time_order(times, 2), 7)) == Picture{"HffHff.", "ffffffH"});
  CHECK(picture(divided(pl::Folds::in_time_order(times, 2, 1), 7)) ==
        Picture{"Hf.Hf..", ".ff.ffH"});
}

TEST_CASE("given folds may have any numbers, and rows that are never held") {
  CHECK(picture(divided(pl::Folds::given(VectorXd{{7, 1, -1, 7}}), 4)) == Picture{"fHff", "HffH"});
  CHECK(picture(divided(pl::Folds::given(std::vector<Index>{-1, -1, 0}), 3)) == Picture{"ffH"});
}

TEST_CASE("stratified folds share out the caller's strata") {
  const VectorXd strata = tabulate(60, [](Index i) { return i < 8 ? 0.5 : -2; });
  const Partition partition = divided(pl::Folds::stratified(strata, 4), 60);
  for (const auto& rows : partition.held) {
    CHECK(rows.size() == 15);
    CHECK(std::count_if(rows.begin(), rows.end(), [](Index i) { return i < 8; }) == 2);
  }
}

TEST_CASE("groups stay whole, in folds of even size that share out a rare class") {
  support::Random random(1);
  const VectorXd groups = tabulate(
      600, [&](Index /*i*/) { return std::floor(60 * random.uniform() * random.uniform()); });
  const VectorXd classes =
      tabulate(600, [&](Index i) { return groups[i] >= 30 && groups[i] < 35 ? 1 : 0; });
  const pl::Folds folds = pl::Folds::grouped(groups);
  for (const VectorXd* strata : {&classes, static_cast<const VectorXd*>(nullptr)}) {
    const Partition partition = divided(folds, 600, strata);
    REQUIRE(partition.count() == 5);
    std::map<double, Index> fold_of;
    for (Index i = 0; i < 600; ++i) fold_of[groups[i]] = partition.of_row[i];
    for (Index i = 0; i < 600; ++i) REQUIRE(fold_of[groups[i]] == partition.of_row[i]);
    for (const auto& rows : partition.held) {
      CHECK(std::abs(rows.size() - 120) <= (strata != nullptr ? 10 : 1));
      if (strata != nullptr) CHECK(pl::detail::picked(classes, rows).sum() > 0);
    }
  }
  CHECK(divided(folds, 600, nullptr, 1).of_row != divided(folds, 600, nullptr, 2).of_row);
}

TEST_CASE("the folds of a sigmoid keep groups and neighbours in time together") {
  using pl::detail::selection::calibration_folds;
  using Numbers = std::vector<Index>;
  const pl::detail::Indices rows = pl::detail::all_indices(6);
  const VectorXd sides{{1, -1, 1, -1, 1, -1}};
  CHECK(Numbers(calibration_folds(pl::Folds::grouped(VectorXd{{5, 9, 5, 7, 9, 7}}), 0, rows,
                                  sides)) == Numbers{0, 2, 0, 1, 2, 1});
  CHECK(Numbers(calibration_folds(pl::Folds::in_time_order(2), 0, rows, sides)) ==
        Numbers{0, 0, 0, 1, 1, 1});
  CHECK(calibration_folds(pl::Folds::grouped(VectorXd::Ones(6), 3), 0, rows, sides) ==
        calibration_folds(3, 0, rows, sides));
}

TEST_CASE("folds that cannot be made are refused by name") {
  const auto refused = [](const pl::Folds& folds, const char* message) {
    CHECK_THROWS_SAYING(divided(folds, 4), pl::InvalidInput, message);
  };
  refused(pl::Folds::grouped(VectorXd::Ones(3)), "groups has 3 rows but X has 4");
  refused(pl::Folds::grouped(VectorXd{{1, 1, 2, 2}}, 3), "at most the 2 groups");
  refused(pl::Folds::stratified(VectorXd{{1, std::nan(""), 2, 2}}, 2), "strata is NaN at row 1");
  refused(pl::Folds::given(VectorXd{{0, 1, 0.5, 1}}), "folds is 0.5 at row 2");
  refused(pl::Folds::given(VectorXd{{0, 1, -2, 1}}), "folds is -2 at row 2");
  refused(pl::Folds::given(VectorXd::Zero(4)), "some rows must be held out, and some not");
  refused(pl::Folds::in_time_order(4), "less than the 4 rows");
  refused(pl::Folds::in_time_order(2, 2), "gap is 2");
  refused(pl::Folds::in_time_order(2, -1), "gap is -1");
}

}  // namespace partition_test
