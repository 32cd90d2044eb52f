#include "holdout.hpp"

#include <algorithm>
#include <cmath>

namespace cli {
namespace {

using RowList = std::vector<Eigen::Index>;

Dense rows_of(const Dense& X, const RowList& rows) {
  Dense part(std::ssize(rows), X.cols());
  Eigen::Index k = 0;
  for (const Eigen::Index i : rows) part.row(k++) = X.row(i);
  return part;
}

Sparse rows_of(const Sparse& X, const RowList& rows) {
  Sparse part(std::ssize(rows), X.cols());
  Eigen::Index k = 0;
  for (const Eigen::Index i : rows) {
    part.startVec(k);
    for (Sparse::InnerIterator it(X, i); it; ++it) part.insertBack(k, it.col()) = it.value();
    ++k;
  }
  part.finalize();
  return part;
}

Data part_of(const Data& data, const std::vector<bool>& marks, bool wanted) {
  RowList rows;
  std::vector<std::size_t> lines;
  for (std::size_t i = 0; i < marks.size(); ++i) {
    if (marks[i] != wanted) continue;
    rows.push_back(static_cast<Eigen::Index>(i));
    lines.push_back(data.lines[i]);
  }
  return {std::visit([&](const auto& X) { return Matrix(rows_of(X, rows)); }, data.X), data.y(rows),
          data.weights(rows), lines};
}

}  // namespace

Holdout::Holdout(const HoldoutArguments& arguments, std::size_t total_rows)
    : arguments_(arguments), total_rows_(total_rows), random_(arguments.seed) {}

Data Holdout::take_from(Data& block) {
  if (arguments_.share() == 0) return {};
  const std::vector<bool> marks = choose(block.rows());
  Data held = part_of(block, marks, true);
  block = part_of(block, marks, false);
  return held;
}

void Holdout::check_parts() const {
  if (arguments_.share() == 0 || (held_ > 0 && held_ < seen_)) return;
  fail("a share of ", arguments_.share(), " holds out ", held_, " of ", counted(seen_, "row"),
       "; some must be fitted and some scored");
}

std::size_t Holdout::share_of(std::size_t rows) const {
  return static_cast<std::size_t>(std::llround(arguments_.share() * static_cast<double>(rows)));
}

std::vector<bool> Holdout::choose(std::size_t rows) {
  const std::size_t end = seen_ + rows;
  std::vector<bool> marks;
  for (; seen_ < end; ++seen_) {
    // Selection sampling: take a row with probability (still wanted) / (still to come).
    const std::size_t run_end = std::min(end, (seen_ / sample_rows + 1) * sample_rows);
    const bool is_held = arguments_.last > 0
                             ? seen_ + share_of(total_rows_) >= total_rows_
                             : random_() % (run_end - seen_) < share_of(run_end) - held_;
    marks.push_back(is_held);
    if (is_held) ++held_;
  }
  return marks;
}

}  // namespace cli
