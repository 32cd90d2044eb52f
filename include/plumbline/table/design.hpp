#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "plumbline/absorb/effects.hpp"
#include "plumbline/model/linear_model.hpp"
#include "plumbline/table/formula.hpp"
#include "plumbline/table/matrix.hpp"
#include "plumbline/table/table.hpp"

namespace plumbline {

/// The columns of X that one term of a formula gives.
struct DesignTerm {
  std::string name;
  Index first = 0;
  Index count = 0;
};

/// A table as the arguments of a fit.
struct DesignData {
  DesignMatrix X;  ///< It has no column of ones.
  /// Empty without a response. For levels, the place of each in `Design::classes()`.
  Eigen::VectorXd y{};
  Eigen::VectorXd offset{};  ///< Empty if the formula has none.
  /// An Eigen::MatrixXi with a column for each fixed effect: places in `Design::group_levels()`.
  LabelMatrix groups{};
  std::vector<std::string> names{};  ///< Of the columns of X.
  std::vector<Index> rows{};         ///< The rows of the table that were kept, ascending.
  Intercept intercept = Intercept::free;
};

struct ApplyOptions {
  enum class Response {
    if_present,  ///< If the table has its columns, it is read like any other variable.
    lenient,     ///< It never drops or refuses a row; y is NaN where it has no value.
    ignored
  };

  Response response = Response::if_present;
  /// Leave out a row that lacks a value, or else refuse it.
  bool drop_incomplete = true;
  /// Leave out a row with a level that the design has not seen, or else refuse it.
  bool drop_unseen = false;
  std::size_t memory_limit = detail::default_memory_limit;
};

namespace detail::tables {

/// What the first table showed of one variable.
struct Basis {
  Dictionary levels{};        ///< Of a factor, the reference first.
  bool from_numbers = false;  ///< Whether they are numbers, as `exact_text` spells them.
  /// Of orthonormal polynomials: with q_0 = 1 / norms[0] and q_-1 = 0,
  ///     norms[k + 1] q_k+1 = (x - centres[k]) q_k - norms[k] q_k-1.
  Eigen::VectorXd centres{};
  Eigen::VectorXd norms{};

  bool is_factor() const { return levels.size() > 0; }
};

/// All that a design must remember. The rest follows from it.
struct Learned {
  std::string formula{};
  Names columns{};  ///< Those that it mentions, in the table's order.
  Names missing{};
  List<Basis> bases{};  ///< For each variable.
  /// For each fixed effect of several variables, the combinations of their levels, ascending.
  List<List<int>> combinations{};
  /// The y of each level of the response, if not its place.
  Eigen::VectorXd classes{};
  /// If positive, X has so many columns without names, as in a LIBSVM file. A table calls them by
  /// their numbers, and leaves out those that are 0.
  Index numbered = 0;
  Index first_number = 1;
};

struct Encoding : Learned {
  Formula parsed;
  /// For each variable of each term, how many of its first levels get no column: 1 or 0.
  List<List<int>> skipped;
  std::vector<DesignTerm> terms;
  Names names;
  Index entries = 0;  ///< The most that can be other than 0 in a row of X.
};

using SharedEncoding = std::shared_ptr<const Encoding>;

PLUMBLINE_ENTRY SharedEncoding learn(const std::string& formula, const Table& table,
                                     std::size_t memory_limit);
/// Checks it against its own formula.
PLUMBLINE_ENTRY SharedEncoding restore(Learned learned, std::size_t memory_limit);
/// All of the result but `names`.
PLUMBLINE_ENTRY DesignData encode(const SharedEncoding& encoding, const Table& table,
                                  const ApplyOptions& options);
PLUMBLINE_ENTRY Names group_levels(const Encoding& encoding, Index effect);

}  // namespace detail::tables

/// A formula, with the levels and bases that it found in one table. It encodes any other table in
/// the same way. An immutable value.
class Design {
 public:
  /// Learns from the rows that have every value in use.
  Design(const std::string& formula, const Table& table,
         std::size_t memory_limit = detail::default_memory_limit)
      : encoding_(detail::tables::learn(formula, table, memory_limit)) {}

  explicit Design(detail::tables::SharedEncoding shared) : encoding_(std::move(shared)) {}

  DesignData apply(const Table& table, const ApplyOptions& options = {}) const {
    DesignData data = detail::tables::encode(encoding_, table, options);
    data.names = names();
    return data;
  }

  const std::string& formula() const { return encoding_->formula; }
  Index features() const { return encoding_->numbered + static_cast<Index>(names().size()); }
  const std::vector<std::string>& names() const { return encoding_->names; }
  const std::vector<DesignTerm>& terms() const { return encoding_->terms; }
  bool has_offset() const { return !parsed().offsets.empty(); }
  Intercept intercept() const { return parsed().has_intercept ? Intercept::free : Intercept::none; }

  /// As it was written; empty if there is none.
  std::string response() const {
    return parsed().response < 0 ? "" : parsed().variables[parsed().response].name;
  }

  /// The levels of the response; empty if it is a number.
  const std::vector<std::string>& classes() const {
    static const std::vector<std::string> none;
    return parsed().response < 0 ? none : encoding_->bases[parsed().response].levels.texts();
  }

  /// A value of y, as the table spells it.
  std::string label(double y) const {
    const Eigen::VectorXd& values = encoding_->classes;
    for (Index k = 0; k < static_cast<Index>(classes().size()); ++k) {
      if (y == (values.size() > 0 ? values[k] : detail::to_double(k))) {
        return detail::name_of(classes(), k);
      }
    }
    if (!classes().empty()) detail::reject("class ", y, " is not among the target's levels");
    return detail::tables::exact_text(y);
  }

  /// Of the fixed effects.
  std::vector<std::string> group_names() const {
    std::vector<std::string> all;
    for (const detail::tables::Product& effect : parsed().effects) {
      std::string& name = all.emplace_back();
      for (const Index v : effect) name += (v == effect[0] ? "" : ":") + parsed().variables[v].name;
    }
    return all;
  }

  std::vector<std::string> group_levels(Index effect) const {
    return detail::tables::group_levels(*encoding_, effect);
  }

  friend const detail::tables::SharedEncoding& encoding(const Design& design) {
    return design.encoding_;
  }

 private:
  const detail::tables::Formula& parsed() const { return encoding_->parsed; }

  detail::tables::SharedEncoding encoding_;
};

}  // namespace plumbline
