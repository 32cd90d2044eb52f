#include "plumbline/analysis/row_groups.hpp"

#include <algorithm>
#include <limits>

#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/random.hpp"

namespace row_groups_test {
namespace {

namespace detail = plumbline::detail;
namespace analysis = detail::analysis;
using Eigen::Index;

TEST_CASE("rows are sorted stably into clusters, however far apart the labels are") {
  const int reach = GENERATE(0, 3, 40'000, std::numeric_limits<int>::max());
  support::Random random(51);
  const Eigen::Vector<int, 5> choices(-reach - 1, -reach / 2, 0, reach / 3, reach);
  Eigen::VectorXi labels(200);
  for (int& label : labels) label = choices[random.index(5)];
  detail::Indices rows = detail::all_indices(200);
  detail::Indices expected = rows;
  std::ranges::stable_sort(expected, {}, [&](Index i) { return labels[i]; });
  CHECK(analysis::sort_into_clusters(labels, rows).count() == (reach == 0 ? 2 : 5));
  CHECK(rows == expected);
}

TEST_CASE("the sum over pairs of entries is that of the outer products of the groups' sums") {
  constexpr Index size = 12;
  support::Random random(52);
  const Eigen::MatrixXd A = random.sparse(300, size, 3);
  detail::Indices rows = detail::all_indices(A.rows());
  const Index lags = GENERATE(-1, 0, 5, 299);
  analysis::RowGroups groups{&rows, lags};
  if (lags < 0) {
    Eigen::VectorXi labels(A.rows());
    for (int& label : labels) label = static_cast<int>(random.index(70));
    groups = analysis::sort_into_clusters(labels, rows);
  }

  Eigen::MatrixXd sums = Eigen::MatrixXd::Zero(groups.count(), size);
  for (Index g = 0; g < groups.count(); ++g) {
    for (Index r = groups.begin(g); r < groups.end(g); ++r) sums.row(g) += A.row(rows[r]);
  }
  const Eigen::MatrixXd expected = sums.transpose().lazyProduct(sums);
  const auto summed = [&](int threads, double pairs) {
    const auto for_each_entry = [&](Index i, const auto& f) {
      for (Index k = 0; k < size; ++k) {
        if (A(i, k) != 0) f(k, A(i, k));
      }
    };
    return analysis::sum_of_pairs({detail::default_isa(), threads}, groups, size, pairs,
                                  for_each_entry);
  };
  for (const double pairs : {1.0, 1e9}) {  // One slab, and many.
    CAPTURE(lags, pairs);
    CHECK(support::max_abs_error(summed(1, pairs), expected) < 1e-14 * expected.norm());
    CHECK(summed(1, pairs) == summed(3, pairs));
  }
}

}  // namespace
}  // namespace row_groups_test
