// The library reads the cells and encodes them. This decides which rows count.

#include <algorithm>
#include <cmath>
#include <sstream>
#include <utility>

#include "table/learner.hpp"
#include "table/reader.hpp"

namespace cli {
namespace {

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
      : lines_(lines),
        options_(options),
        reader_(lines, options, missing_codes(options, schema)),
        is_settled_(schema != nullptr) {
    if (options.zero_based && (schema == nullptr || !schema->zero_based)) {
      fail("--zero-based is for LIBSVM files; ", lines.name(), " is CSV");
    }
    if (schema != nullptr) schema_ = *schema;
    if (schema != nullptr && !schema->has_names()) take_columns_in_order();
    choice_ = choose_columns(reader_, options, schema != nullptr ? &schema_ : nullptr);
    std::vector<csv::Field> fields;
    for (const Choice::Use& use : choice_.uses) {
      fields.push_back(use.field);
      if (use.role == Role::target) has_target_ = true;
      if (use.role == Role::kept) kept_names_.push_back(use.field.name);
    }
    reader_.choose(fields);
  }

  Data read(std::size_t rows) override {
    for (;;) {
      const Block block = read_block(rows);
      check_gaps();
      if (!is_settled_) settle(block);
      Data data = encoded(block);
      if (data.rows() > 0 || block.is_last) return data;
    }
  }

  void skim() override {
    while (!read_block(block_rows()).is_last) {
    }
    check_gaps();
    if (!is_settled_ && choice_.formula.empty()) settle({});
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
  bool predicts() const { return options_.target_use == Target::if_present; }

  /// For a model whose features have no names.
  void take_columns_in_order() {
    const Names names = reader_.header().named();
    if (names.size() != schema_.features) {
      fail("the model has no names for its ", counted(schema_.features, "feature"), ", so ",
           lines_.name(), " must hold just those, in order; it has ",
           counted(names.size(), "column"));
    }
    tables::PlainDesign plain;
    for (const std::string& name : names) {
      reader_.header().find(name);  // It refuses a name that two columns have.
      plain.features.push_back({name});
    }
    schema_.design = make_design(std::move(plain), options_.memory_limit);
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
    block.table = pl::Table({}, block.origin);
    for (std::size_t k = 0; k < choice_.uses.size(); ++k) {
      const Role role = choice_.uses[k].role;
      const pl::Column& column = block.columns[k];
      if (role <= Role::target && !block.table.has(column.name())) block.table.add(column);
      if (role != Role::weight && role != Role::target) continue;
      for (std::size_t i = 0; i < targets.size(); ++i) {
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
    if (!is_settled_ && choice_.formula.empty()) count_levels(choice_, reader_, block);
    return block;
  }

  void settle(const Block& block) {
    schema_ = choice_.formula.empty() ? learn_by_flags(choice_, reader_, options_, counts_.kept)
                                      : learn_by_formula(choice_, reader_, options_, block);
    is_settled_ = true;
  }

  std::string place(const Block& block, std::size_t k, std::size_t i) const {
    return reader_.columns()[k].place(block.origin.lines[i]);
  }

  void drop_incomplete(Block& block) {
    for (const pl::Column& column : block.columns) {
      if (!column.is_text() && !cells(column).objection.empty()) fail(cells(column).objection);
    }
    std::vector<pl::Index> complete;
    std::vector<std::size_t> lines;
    for (std::size_t i = 0; i < block.origin.lines.size(); ++i) {
      bool is_complete = true;
      for (std::size_t k = 0; k < choice_.uses.size(); ++k) {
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

  Data encoded(const Block& block) {
    using Response = pl::ApplyOptions::Response;
    const pl::Table& table = block.table;
    // A row of weight 0 needs no target, such as amount / claims where there was no claim.
    const bool is_lenient = predicts() || options_.target_use == Target::number;
    pl::DesignData found = encode(encoding(schema_.design), table,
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
      const bool is_label = schema_.has_classes() && block.weights[i] > 0;
      const bool lacks_target = std::isnan(data.y[row]) && !is_label;
      if (lacks_target && block.weights[i] > 0 && !predicts()) {
        // This throws, and names the cause.
        schema_.design.apply(table.select({static_cast<pl::Index>(i)}), {.drop_incomplete = false});
      }
      data.weights[row] = lacks_target ? 0 : block.weights[i];
      if (lacks_target) data.y[row] = 0;
      data.lines.push_back(block.origin.lines[i]);
      if (!block.held.empty()) data.held.push_back(block.held[i]);
    }
    for (std::size_t k = 0; k < choice_.uses.size(); ++k) {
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
    schema_.design.apply(row, {.response = predicts() ? pl::ApplyOptions::Response::ignored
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
  bool is_settled_;
  std::string first_gap_;
};

}  // namespace

std::unique_ptr<Reader> csv_reader(Lines& lines, const TableOptions& options,
                                   const Schema* schema) {
  return std::make_unique<CsvReader>(lines, options, schema);
}

}  // namespace cli
