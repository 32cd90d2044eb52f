// The library reads the cells and encodes them. This decides which rows count, and so which levels.

#include <algorithm>
#include <cmath>
#include <optional>
#include <sstream>
#include <utility>

#include "plumbline/table/parse_formula.hpp"
#include "table/columns.hpp"
#include "table/levels.hpp"
#include "table/reader.hpp"

namespace cli {
namespace {

using Role = Choice::Role;
using RowNumbers = std::vector<pl::Index>;

Names missing_codes(const TableOptions& options, const Schema* schema) {
  for (const std::string& code : options.missing) {
    std::istringstream parts(code);
    for (std::string part; std::getline(parts, part, ',');) {
      if (part == code || !parse_plain(trimmed(part))) continue;
      fail("--missing ", shell_word(code),
           " could be one code or several. Repeat the flag for each,",
           " and write a number as in -999.5, which also matches -999,5");
    }
  }
  Names codes = schema != nullptr ? schema->missing : Names{};
  codes.insert(codes.end(), options.missing.begin(), options.missing.end());
  return codes;
}

class CsvReader final : public Reader {
 public:
  CsvReader(Lines& lines, const TableOptions& options, const Schema* schema)
      : lines_(lines), options_(options), reader_(lines, options, missing_codes(options, schema)) {
    if (options.zero_based && (schema == nullptr || !schema->zero_based)) {
      fail("--zero-based is for LIBSVM files; ", lines.name(), " is CSV");
    }
    schema_ = schema != nullptr ? *schema : Schema{.missing = options.missing};
    if (schema != nullptr && schema->columns.empty()) take_columns_in_order();
    choice_ = choose_columns(reader_, options, schema != nullptr ? &schema_ : nullptr);
    std::vector<csv::Field> fields;
    for (const Choice::Use& use : choice_.uses) {
      fields.push_back(use.field);
      if (use.role == Role::kept) kept_names_.push_back(use.field.name);
    }
    reader_.choose(fields);
    seen_.resize(fields.size());
    if (std::ranges::count(choice_.uses, Role::target, &Choice::Use::role) == 0)
      schema_.target.reset();
    if (schema != nullptr) design_ = design_of(schema_, options.memory_limit);
  }

  Data read(std::size_t rows) override {
    for (;;) {
      const Block block = read_block(rows);
      check_gaps();
      if (!design_) settle(block);
      Data data = encoded(block);
      if (data.rows() > 0 || block.is_last) return data;
    }
  }

  void skim() override {
    while (!read_block(block_rows()).is_last) {
    }
    check_gaps();
    if (!design_ && choice_.formula.empty()) settle({});
  }

  /// A formula takes its levels from the first block.
  bool may_widen() const override {
    return choice_.formula.empty() && std::ranges::any_of(choice_.uses, [](const Choice::Use& use) {
             return use.role == Role::feature && !use.field.holds_numbers();
           });
  }

  std::size_t block_rows() const override {
    const std::size_t cells = std::min<std::size_t>(options_.memory_limit / 128, 1'000'000);
    return sample_rows * std::max<std::size_t>(1, cells / sample_rows / choice_.uses.size());
  }

 private:
  /// Complete rows.
  struct Block : csv::Block {
    std::vector<double> weights{};
    std::vector<bool> held{};
    bool is_last = false;

    bool is_fitted(std::size_t i) const { return weights[i] > 0 && (held.empty() || !held[i]); }
  };

  /// The levels of one column, and the place among them of each of the reader's codes.
  struct Seen {
    Levels levels;
    std::vector<std::optional<std::size_t>> places;
  };

  bool predicts() const { return options_.target_use == Target::if_present; }

  /// For a model whose features have no names.
  void take_columns_in_order() {
    for (const std::string& name : reader_.header().named()) schema_.columns.push_back({name});
    schema_.target.reset();
    if (schema_.columns.size() == schema_.features) return;
    fail("the model has no names for its ", counted(schema_.features, "feature"), ", so ",
         lines_.name(), " must hold just those, in order; it has ",
         counted(schema_.columns.size(), "column"));
  }

  Block read_block(std::size_t rows) {
    Block block;
    try {
      block = {reader_.read(rows)};
    } catch (const pl::ResourceLimit&) {
      check_table_memory(SIZE_MAX, lines_, options_);
    }
    block.is_last = block.origin.lines.size() < rows;
    drop_incomplete(block);
    block.weights.assign(block.origin.lines.size(), 1);
    std::vector<double> targets(block.weights.size());
    for (std::size_t k = 0; k < seen_.size(); ++k) {
      const Role role = choice_.uses[k].role;
      const pl::Column& column = block.columns[k];
      for (std::size_t i = 0; i < targets.size() && (role == Role::weight || role == Role::target);
           ++i) {
        const auto row = static_cast<pl::Index>(i);
        const double x = column.is_text() ? cells(column).codes[row] : cells(column).numbers[row];
        if (role == Role::weight && x < 0) {
          fail(place(block, k, i), ": the weight ", in_quotes(exact_text(x)), " is negative");
        }
        if (role == Role::weight) block.weights[i] *= x;
        if (role == Role::target && column.is_missing(row)) block.weights[i] = 0;
        if (role == Role::target && (column.is_text() || x == std::floor(x))) targets[i] = x;
      }
    }
    if (options_.hold_out) block.held = options_.hold_out(targets, block.weights);
    if (!design_ && choice_.formula.empty()) count_levels(block);
    return block;
  }

  std::string place(const Block& block, std::size_t k, std::size_t i) const {
    return reader_.columns()[k].place(block.origin.lines[i]);
  }

  void drop_incomplete(Block& block) {
    for (const pl::Column& column : block.columns) {
      if (!column.is_text() && !cells(column).objection.empty()) fail(cells(column).objection);
    }
    RowNumbers complete;
    std::vector<std::size_t> lines;
    for (std::size_t i = 0; i < block.origin.lines.size(); ++i) {
      bool is_complete = true;
      for (std::size_t k = 0; k < seen_.size(); ++k) {
        const Choice::Use& use = choice_.uses[k];
        if (use.field.is_lenient || use.role == Role::kept) continue;
        if (!block.columns[k].is_missing(static_cast<pl::Index>(i))) continue;
        if (counts_.missing.empty()) {
          const std::string word = reader_.columns()[k].first_gap.value_or("");
          const bool may_be_level = !predicts() && !word.empty() && csv::is_missing_word(word);
          first_gap_ =
              text(place(block, k, i), ": the value is missing",
                   may_be_level ? " (add --level " + shell_word(word) + " if it is not)" : "");
        }
        ++counts_.missing[use.field.name];
        is_complete = false;
      }
      ++(is_complete ? counts_.kept : counts_.dropped);
      if (is_complete) complete.push_back(static_cast<pl::Index>(i));
      if (is_complete) lines.push_back(block.origin.lines[i]);
    }
    if (lines.size() == block.origin.lines.size()) return;
    for (pl::Column& column : block.columns) column = column.select(complete);
    block.origin.lines = std::move(lines);
  }

  void check_gaps() const {
    if (counts_.kept > 0 && (counts_.dropped == 0 || options_.drop_incomplete)) return;
    fail(first_gap_, ". Values are missing in ", counts_.dropped, " of the ",
         counted(counts_.kept + counts_.dropped, "row"), " read (", missing_by_column(counts_),
         "). ", counts_.kept == 0 ? "No row is complete" : "Add --drop-incomplete to drop them",
         predicts()          ? ""
         : counts_.kept == 0 ? "; leave out the emptiest columns with --ignore"
                             : ", or leave out columns with --ignore");
  }

  void count_levels(const Block& block) {
    for (std::size_t k = 0; k < seen_.size(); ++k) {
      const tables::Cells& column = cells(block.columns[k]);
      if (column.texts == nullptr || choice_.uses[k].role > Role::target) continue;
      auto& [levels, places] = seen_[k];
      places.resize(column.texts->texts().size());
      for (std::size_t i = 0; i < block.weights.size(); ++i) {
        const int code = column.codes[static_cast<pl::Index>(i)];
        auto& known = places[static_cast<std::size_t>(code)];
        const std::string& level = (*column.texts)[code];
        if (!known && choice_.uses[k].field.kind == Column::Kind::numeral) {
          const double number = parse_plain(level).value_or(
              csv::parse_number(level, reader_.decimal_mark()).value_or(0));
          known = seen_[k].levels.add_numeral(level, number, [&] { return place(block, k, i); });
        }
        if (!known) known = levels.add(level);
        if (block.is_fitted(i)) levels.mark_fitted(*known);
      }
    }
  }

  /// The features and the target.
  pl::Table table_of(const Block& block) const {
    pl::Table table({}, block.origin);
    for (std::size_t k = 0; k < seen_.size(); ++k) {
      const pl::Column& column = block.columns[k];
      if (choice_.uses[k].role <= Role::target && !table.has(column.name())) table.add(column);
    }
    return table;
  }

  void settle(const Block& block) {
    if (!choice_.formula.empty()) return learn_formula(block);
    for (std::size_t k = 0; k < seen_.size() && choice_.uses[k].role <= Role::target; ++k) {
      const Choice::Use& use = choice_.uses[k];
      Column column{use.field.name, use.field.kind, use.reference};
      if (use.role == Role::target) {
        if (column.has_levels()) seen_[k].levels.settle_target(column);
        schema_.target = column;
      } else {
        if (column.has_levels()) settle_feature(column, seen_[k].levels);
        schema_.features += schema_.columns.emplace_back(column).width();
      }
    }
    if (schema_.features == 0) fail("every feature of ", lines_.name(), " has a single value");
    design_ = design_of(schema_, options_.memory_limit);
  }

  void settle_feature(Column& column, Levels& levels) const {
    levels.settle_feature(column);
    if (column.kind == Column::Kind::text && levels.size() > 10 &&
        2 * levels.size() > counts_.kept) {
      fail(lines_.name(), ", column ", in_quotes(column.name), ": ", levels.size(),
           " different texts in ", counts_.kept, " rows look like names rather than levels. Add",
           " --ignore ", shell_word(column.name), ", or --categorical ", shell_word(column.name));
    }
    Names unfitted;
    for (std::size_t code = 0; code < levels.size(); ++code) {
      if (!levels.value(code)) unfitted.push_back(levels.name(code));
    }
    options_.note(
        text("column ", in_quotes(column.name), " has ", counted(column.levels.size(), "level"),
             " (", listed(column.levels), "); the reference is ", in_quotes(column.levels[0]),
             unfitted.empty() ? "" : ". Left out, as no fitted row has them: ", listed(unfitted)));
  }

  void learn_formula(const Block& block) {
    RowNumbers fitted;
    for (std::size_t i = 0; i < block.weights.size(); ++i) {
      if (block.is_fitted(i)) fitted.push_back(static_cast<pl::Index>(i));
    }
    if (fitted.empty()) fail("no row is left to fit: all are held out or of weight 0");
    const pl::Table read = table_of(block).select(fitted);
    const pl::Column unread("", Eigen::VectorXd::Zero(read.rows()));
    const tables::Dictionary mentioned(
        tables::parse_formula(choice_.formula, choice_.offered).columns);
    pl::Table table({}, origin(read));
    for (const std::string& name : choice_.offered) {
      if (mentioned.find(name) < 0) continue;
      table.add(read.has(name) ? read[name] : pl::Column(name, cells(unread)));
    }
    design_.emplace(choice_.formula, table, options_.memory_limit);
    schema_ = schema_of(*design_);
    for (const csv::ColumnReader& column : reader_.columns()) {
      if (column.has_twins) options_.note("warning: " + column.objection);
    }
    if (schema_.features == 0) fail("the formula has no term to fit");
    if (options_.target_use == Target::number && schema_.target->has_levels()) {
      fail("the target must be a number here, but ", in_quotes(schema_.target->name),
           " has the levels ", listed(schema_.target->levels), "; try --loss logistic, or svm");
    }
  }

  Data encoded(const Block& block) {
    using Response = pl::ApplyOptions::Response;
    const pl::Table table = table_of(block);
    // A row of weight 0 needs no target, such as amount / claims where there was no claim.
    const bool is_lenient = predicts() || options_.target_use == Target::number;
    pl::DesignData found = encode(encoding(*design_), table,
                                  {is_lenient ? Response::lenient : Response::if_present, false,
                                   true, options_.memory_limit});
    Data data{Dense(),
              std::move(found.y),
              Eigen::VectorXd(found.rows.size()),
              {},
              {},
              std::move(found.offset),
              std::move(found.groups)};
    std::visit([&]<class Stored>(Stored& X) { data.X.emplace<Stored>().swap(X); },
               found.X.storage());
    if (data.y.size() == 0) data.y.setZero(data.weights.size());
    auto next = found.rows.begin();
    for (std::size_t i = 0; i < block.weights.size(); ++i) {
      if (next == found.rows.end() || *next != static_cast<pl::Index>(i)) {
        if (predicts() ? !options_.drop_unseen : block.is_fitted(i))
          refuse_level(table.select({static_cast<pl::Index>(i)}));
        if (block.weights[i] > 0 || predicts()) ++counts_.unpredictable;
        continue;
      }
      const pl::Index row = next++ - found.rows.begin();
      const bool is_label = schema_.target && schema_.target->has_levels() && block.weights[i] > 0;
      const bool lacks_target = std::isnan(data.y[row]) && !is_label;
      if (lacks_target && block.weights[i] > 0 && !predicts()) {
        // This throws, and names the cause.
        design_->apply(table.select({static_cast<pl::Index>(i)}), {.drop_incomplete = false});
      }
      data.weights[row] = lacks_target ? 0 : block.weights[i];
      if (lacks_target) data.y[row] = 0;
      data.lines.push_back(block.origin.lines[i]);
      if (!block.held.empty()) data.held.push_back(block.held[i]);
    }
    for (std::size_t k = 0; k < seen_.size(); ++k) {
      if (choice_.uses[k].role == Role::kept) {
        Names& texts = data.kept.emplace_back();
        for (const pl::Index row : found.rows) texts.push_back(block.columns[k].text(row));
      } else if (choice_.uses[k].role == Role::cluster) {
        const pl::Column column = block.columns[k].select(found.rows);
        data.clusters.conservativeResize(column.size(), data.clusters.cols() + 1);
        data.clusters.rightCols(1) =
            Eigen::VectorXi::Map(cells(column).codes.data(), column.size());
      }
    }
    return data;
  }

  void refuse_level(const pl::Table& row) const try {
    design_->apply(row, {.response = predicts() ? pl::ApplyOptions::Response::ignored
                                                : pl::ApplyOptions::Response::if_present});
  } catch (const pl::InvalidInput& error) {
    fail(error.what(),
         predicts() ? ". To leave such rows out, add --drop-unseen"
         : choice_.formula.empty()
             ? ", from the first rows. A pipe can be read only once: give --stream a file"
             : ", from the first rows. Leave out --stream, or --formula");
  }

  Lines& lines_;
  const TableOptions& options_;
  csv::Reader reader_;
  Choice choice_;
  std::vector<Seen> seen_;  ///< For each column in use.
  std::optional<pl::Design> design_;
  std::string first_gap_;
};

}  // namespace

std::unique_ptr<Reader> csv_reader(Lines& lines, const TableOptions& options,
                                   const Schema* schema) {
  return std::make_unique<CsvReader>(lines, options, schema);
}

}  // namespace cli
