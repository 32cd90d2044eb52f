#pragma once

#include <algorithm>
#include <limits>
#include <map>
#include <string>
#include <utility>

#include "plumbline/table/coding.hpp"
#include "plumbline/table/frame.hpp"

namespace plumbline::detail::tables {

/// X is sparse if it has this many columns for each entry that a row can hold.
inline constexpr Index sparse_ratio = 4;

/// Turns the rows of a table into those of X, one at a time.
class Encoder {
 public:
  Encoder(const Encoding& encoding, const Table& table, const ApplyOptions& options)
      : encoding_(encoding),
        formula_(encoding.parsed),
        table_(table),
        options_(options),
        has_response_(finds_response()),
        is_lenient_(options.response == ApplyOptions::Response::lenient),
        required_(marked(formula_.needed(has_response_ && !is_lenient_))),
        frame_(encoding, table, formula_.needed(has_response_)),
        levels_(formula_.variables.size()),
        groups_(formula_.effects.size()) {}

  void fill(DesignData& data) {
    for (Index row = 0; row < table_.rows(); ++row) {
      if (is_complete(row) && find_levels(row)) data.rows.push_back(row);
    }
    const auto m = static_cast<Index>(data.rows.size());
    allocate(data, m);
    auto* const sparse = std::get_if<DesignMatrix::Sparse>(&data.X.storage());
    auto* const dense = std::get_if<DesignMatrix::Dense>(&data.X.storage());
    for (Index i = 0; i < m; ++i) {
      const Index row = data.rows[static_cast<std::size_t>(i)];
      find_levels(row);
      if (has_response_) data.y[i] = response(row);
      for (const Index v : formula_.offsets) {
        if (is_finite(data.offset[i] += frame_.value(v, row))) continue;
        frame_.refuse_value(formula_.offsets, row, "the offset");
      }
      for (Index k = 0; k < groups_.size(); ++k) data.groups(i, k) = groups_[k];
      if (sparse != nullptr) sparse->startVec(i);
      for (Index t = 0; t < formula_.terms.size(); ++t) {
        const DesignTerm& term = encoding_.terms[static_cast<std::size_t>(t)];
        if (term.count == 0) continue;
        for (const auto& [j, x] : entries(t, row)) {
          if (!is_finite(x)) frame_.refuse_value(formula_.terms[t], row, term.name);
          if (dense != nullptr) (*dense)(i, term.first + j) = x;
          if (sparse != nullptr && x != 0) sparse->insertBack(i, term.first + j) = x;
        }
      }
    }
    if (sparse != nullptr) sparse->finalize();
  }

 private:
  using Entries = List<std::pair<Index, double>>;

  bool finds_response() const {
    if (formula_.response < 0 || options_.response == ApplyOptions::Response::ignored) return false;
    const Names names = formula_.columns_of(formula_.response);
    return std::all_of(names.begin(), names.end(),
                       [&](const auto& name) { return table_.has(name); });
  }

  void allocate(DesignData& data, Index m) const {
    const auto n = static_cast<Index>(encoding_.names.size());
    const double stored = to_double(m) * to_double(encoding_.entries);
    const bool is_sparse = n > sparse_ratio * encoding_.entries;
    check_memory(is_sparse ? 12 * stored : 8 * to_double(m) * to_double(n), options_.memory_limit,
                 text("an X of ", m, " x ", n).c_str(), "raise the limit, or take fewer rows");
    if (!is_sparse) {
      data.X.storage().emplace<DesignMatrix::Dense>().setZero(m, n);
    } else if (stored <= std::numeric_limits<int>::max()) {
      data.X.storage().emplace<DesignMatrix::Sparse>(m, n).reserve(m * encoding_.entries);
    } else {
      reject("X would have ", stored, " entries; the limit is ", std::numeric_limits<int>::max());
    }
    data.y.resize(has_response_ ? m : 0);
    data.offset.setZero(formula_.offsets.empty() ? 0 : m);
    data.groups.resize(groups_.empty() ? 0 : m, groups_.size());
  }

  bool is_complete(Index row) const {
    for (const Index v : required_) {
      const Index c = frame_.gap(v, row);
      if (c < 0) continue;
      if (options_.drop_incomplete) return false;
      reject(place(table_, row, {name_of(formula_.columns, c)}), ": the value is missing");
    }
    return true;
  }

  /// Those of each factor and each fixed effect. False if the row is left out for one of them.
  bool find_levels(Index row) {
    for (const Index v : required_) {
      const Dictionary& known = encoding_.bases[v].levels;
      if (known.size() == 0 || (levels_[v] = frame_.level(v, row)) >= 0) continue;
      if (options_.drop_unseen) return false;
      reject(frame_.where({v}, row), ": ", in_quotes(frame_.label(v, row)),
             " is not among the levels that the model knows (", listed(known.texts()), ')');
    }
    for (Index k = 0; k < groups_.size(); ++k) {
      const Product& effect = formula_.effects[k];
      groups_[k] = effect.size() == 1 ? levels_[effect[0]] : combination(k);
      if (groups_[k] >= 0) continue;
      if (options_.drop_unseen) return false;
      reject(frame_.where(effect, row), ": the model knows no row with the levels ",
             detail::listed(effect, [&](Index v) { return in_quotes(frame_.label(v, row)); }),
             " together");
    }
    return true;
  }

  /// The place of this row's levels among the combinations of effect k, or -1.
  int combination(Index k) {
    wanted_.clear();
    for (const Index v : formula_.effects[k]) wanted_.push_back(levels_[v]);
    const Index width = wanted_.size();
    for (Index low = 0, high = encoding_.combinations[k].size() / width; low < high;) {
      const Index middle = (low + high) / 2;
      const auto [ours, theirs] =
          std::mismatch(wanted_.begin(), wanted_.end(), &encoding_.combinations[k][middle * width]);
      if (ours == wanted_.end()) return static_cast<int>(middle);
      *ours < *theirs ? high = middle : low = middle + 1;
    }
    return -1;
  }

  double response(Index row) {
    const Index v = formula_.response;
    const bool is_factor = encoding_.bases[v].is_factor();
    if (is_lenient_) {
      if (frame_.gap(v, row) >= 0) return no_number;
      if (!(is_factor && frame_.is_text(v)) && is_nan(frame_.try_value(v, row))) return no_number;
    }
    if (!is_factor) return frame_.value(v, row);
    const int level = frame_.level(v, row);
    return level < 0 ? no_number : encoding_.classes.size() > 0 ? encoding_.classes[level] : level;
  }

  /// A term's part of a row, ascending: the Kronecker product of those of its variables.
  const Entries& entries(Index t, Index row) {
    const Product& term = formula_.terms[t];
    product_.assign(1, {0, 1.0});
    for (auto k = static_cast<Index>(term.size()) - 1; k >= 0; --k) {
      const Index v = term[static_cast<std::size_t>(k)];
      const int skipped = encoding_.skipped[t][k];
      const Index width = width_of(encoding_, v, skipped);
      evaluate(v, row, skipped);
      next_.clear();
      for (const auto& [i, a] : product_) {
        for (const auto& [j, b] : part_) next_.emplace_back(i * width + j, a * b);
      }
      product_.swap(next_);
    }
    return product_;
  }

  /// One variable's entries, into `part_`.
  void evaluate(Index v, Index row, int skipped) {
    const Basis& basis = encoding_.bases[v];
    part_.clear();
    if (basis.is_factor()) {
      if (levels_[v] >= skipped) part_.emplace_back(levels_[v] - skipped, 1.0);
      return;
    }
    const double x = frame_.value(v, row);
    const bool is_raw = basis.norms.size() == 0;
    double lower = 0;
    double q = is_raw ? 1 : 1 / basis.norms[0];
    for (Index k = 0; k < formula_.variables[v].degree; ++k) {
      const double higher =
          is_raw ? x * q
                 : ((x - basis.centres[k]) * q - basis.norms[k] * lower) / basis.norms[k + 1];
      lower = std::exchange(q, higher);
      part_.emplace_back(k, q);
    }
  }

  const Encoding& encoding_;
  const Formula& formula_;
  const Table& table_;
  const ApplyOptions& options_;
  bool has_response_;
  bool is_lenient_;
  Product required_;  ///< The variables that a row must have.
  Frame frame_;
  List<int> levels_;
  List<int> groups_;
  List<int> wanted_;
  Entries part_, product_, next_;
};

/// For features without names. Only a kernel can use those past the last, so X is then wider.
inline void encode_numbered(const Learned& learned, const Table& table, DesignData& data) {
  std::map<Index, std::pair<std::string, Eigen::VectorXd>> columns;
  for (const std::string& name : table.names()) {
    const bool is_number = !name.empty() && name.size() < 10 &&
                           std::all_of(name.begin(), name.end(), is_digit) &&
                           (name[0] != '0' || name.size() == 1);
    const Index j = is_number ? io::with_digits(0, name) - learned.first_number : -1;
    if (j < 0) {
      reject("the table has a column ", in_quotes(name), ", but the model's features have no ",
             "names; call them by their numbers, from ", learned.first_number);
    }
    columns[j] = {name, table[name].numbers()};
  }
  const Index width = std::max(learned.numbered, columns.empty() ? 0 : columns.rbegin()->first + 1);
  auto& X = data.X.storage().emplace<DesignMatrix::Sparse>(table.rows(), width);
  for (Index row = 0; row < table.rows(); ++row) {
    X.startVec(row);
    for (const auto& [j, column] : columns) {
      const double x = column.second[row];
      if (!is_finite(x)) reject(place(table, row, {column.first}), ": ", x, " is not finite");
      if (x != 0) X.insertBack(row, j) = x;
    }
    data.rows.push_back(row);
  }
  X.finalize();
}

}  // namespace plumbline::detail::tables
