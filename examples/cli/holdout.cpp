#include "holdout.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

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

Data part_of(const Data& data, bool held) {
  RowList rows;
  std::vector<std::size_t> lines;
  for (std::size_t i = 0; i < data.rows(); ++i) {
    if (data.held[i] != held) continue;
    rows.push_back(static_cast<Eigen::Index>(i));
    lines.push_back(data.lines[i]);
  }
  Data part{std::visit([&](const auto& X) { return Matrix(rows_of(X, rows)); }, data.X),
            data.y(rows), data.weights(rows), lines};
  if (data.offset.size() > 0) part.offset = data.offset(rows);
  if (data.groups.cols() > 0) part.groups = data.groups(rows, Eigen::indexing::all);
  if (data.clusters.cols() > 0) part.clusters = data.clusters(rows, Eigen::indexing::all);
  return part;
}

}  // namespace

Holdout::Holdout(const HoldoutArguments& arguments, std::size_t total_rows)
    : arguments_(arguments), total_rows_(total_rows), random_(arguments.seed) {}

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
  const std::size_t total = std::max(total_rows_, end);
  std::vector<bool> marks;
  for (; seen_ < end; ++seen_) {
    // Selection sampling: take a row with probability (still wanted) / (still to come).
    const std::size_t run_end = std::min(end, (seen_ / sample_rows + 1) * sample_rows);
    const bool is_held = arguments_.last > 0
                             ? seen_ + share_of(total) >= total
                             : random_() % (run_end - seen_) < share_of(run_end) - held_;
    marks.push_back(is_held);
    if (is_held) ++held_;
  }
  return marks;
}

std::vector<bool> Holdout::choose_by_class(std::span<const double> labels,
                                           std::span<const double> weights) {
  std::map<std::pair<double, bool>, std::vector<std::size_t>> rows_by_class;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    rows_by_class[{labels[i], weights[i] > 0}].push_back(i);
  }
  // The smallest first, so that larger ones make up for what these cannot spare.
  std::vector<std::vector<std::size_t>> strata;
  strata.reserve(rows_by_class.size());
  for (auto& entry : rows_by_class) strata.push_back(std::move(entry.second));
  std::ranges::sort(strata, {}, [](const auto& rows) { return std::pair(rows.size(), rows[0]); });

  std::vector<bool> marks(labels.size());
  for (const auto& rows : strata) {
    seen_ += rows.size();
    const std::size_t goal = std::min(share_of(seen_), held_ + rows.size() - 1);
    for (std::size_t k = 0; k < rows.size(); ++k) {
      if (random_() % (rows.size() - k) >= goal - held_) continue;
      marks[rows[k]] = true;
      ++held_;
    }
  }
  return marks;
}

Data take_held_out(Data& block) {
  if (block.held.empty()) return {};
  Data held = part_of(block, true);
  block = part_of(block, false);
  return held;
}

}  // namespace cli
