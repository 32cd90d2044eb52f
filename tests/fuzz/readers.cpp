// libFuzzer's way into each reader; FUZZ_READER picks one. A reader may refuse its input with one
// of the library's two errors. What it accepts must be usable, and must survive being written out
// and read again.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <variant>

#include "fuzz/formula.hpp"
#include "io/files.hpp"
#include "plumbline/io/csv.hpp"
#include "table/reader.hpp"

namespace io_test {
namespace {

constexpr std::size_t memory_limit = 1U << 22U;

template <class Work>
void allowing_refusal(const Work& work) {
  try {
    work();
  } catch (const pl::InvalidInput&) {
  } catch (const pl::ResourceLimit&) {
  }
}

/// Here a refusal is a fault too.
template <class Claim>
void require(const Claim& claim) {
  bool holds = false;
  allowing_refusal([&] { holds = claim(); });
  if (!holds) throw std::logic_error("what was written does not read back the same");
}

template <class T>
void use(T value) {
  const Eigen::Index width = std::min<Eigen::Index>(value.features(), 1000);
  for (int step = 0; step < 10; ++step) {
    const Eigen::MatrixXd X = Eigen::RowVectorXd::LinSpaced(width, step % 3, step * step);
    if constexpr (requires { value.solve(); }) {
      value.add(X, Eigen::MatrixXd::Ones(1, std::max<Eigen::Index>(value.outputs(), 1)));
      if (step % 9 == 0) value.solve();
    } else if constexpr (requires { value.report(); }) {
      value.update(X, 1);
      value.model();
      value.report();
    } else {
      value.predict(X);
    }
  }
}

template <class T>
void load_as(const nlohmann::json& document) {
  allowing_refusal([&] {
    const T value = pl::detail::io::from_document<T>(document, {memory_limit, 1});
    require([&] { return to_text(reloaded(value)) == to_text(value); });
    use(value);
  });
}

void read_json(const std::string& text) {
  const auto document = from_text<nlohmann::json>(text, {memory_limit});
  require([&] { return reloaded(document) == document; });
  load_as<pl::LinearModel>(document);
  load_as<pl::MultiLinearModel>(document);
  load_as<pl::GeneralizedLinearModel>(document);
  load_as<pl::LogisticModel>(document);
  load_as<pl::SvcModel>(document);
  load_as<pl::SvrModel>(document);
  load_as<pl::OneClassModel>(document);
  allowing_refusal([&] {
    const auto model = pl::detail::io::from_document<pl::TableModel>(document, {memory_limit, 1});
    require([&] { return to_text(reloaded(model)) == to_text(model); });
    model.predict_labels(table_test::sample());
  });
  load_as<pl::NormalEquations<Eigen::Dynamic>>(document);
  load_as<pl::RecursiveLeastSquares<double>>(document);
  load_as<pl::RecursiveLeastSquares<float, 2>>(document);
  load_as<pl::RollingLeastSquares<double>>(document);
}

void read_libsvm_model(const std::string& text) {
  const auto check = []<class Model>(const Model& model) {
    const std::string written = exported(model);
    require([&] { return imported<Model>(written).parts().biases == model.parts().biases; });
    require([&] { return exported(reloaded(model)) == written; });
    use(model);
  };
  std::visit(check, imported<pl::LibsvmModel>(text, {.memory_limit = memory_limit}));
}

void read_libsvm_data(const std::string& text) {
  std::istringstream in(text);
  const auto data = pl::read_libsvm(in, {.memory_limit = memory_limit});
  std::stringstream file;
  pl::write_libsvm(file, data.X, data.y);
  require([&] {
    const auto again = pl::read_libsvm_sparse(file);
    return Eigen::MatrixXd(again.X) == data.X && again.y == data.y;
  });
}

/// The command's reader. The first byte picks the flags. What it gives for training must be finite,
/// and must come again when the same text is read with the schema, as `predict` does.
void read_table(const std::string& text) {
  if (text.empty()) return;
  allowing_refusal([&] {
    std::istringstream in(text.substr(1));
    const pl::Table table = pl::read_csv(in, {.memory_limit = memory_limit});
    pl::Design("~ .", table, memory_limit).apply(table, {.memory_limit = memory_limit});
  });
  const auto has_flag = [&](int bit) { return (text[0] >> bit & 1) != 0; };
  cli::TableOptions options;
  options.drop_incomplete = has_flag(0);
  options.memory_limit = memory_limit;
  if (has_flag(1)) options.missing = {"-200"};
  if (has_flag(2)) options.categorical = {"a"};
  if (has_flag(3)) options.weights = "w";
  if (has_flag(4)) options.header_line = 0;
  if (has_flag(5)) {
    options.target = "y";
    options.target_use = has_flag(6) ? cli::Target::label : cli::Target::number;
  }
  const auto read = [&](const cli::Schema* schema) {
    std::istringstream in(text.substr(1));
    cli::Lines lines(in, "the input", options);
    const auto reader = cli::make_reader(lines, options, schema);
    cli::Data data = reader->read();
    return std::pair(std::move(data), reader->schema());
  };
  const auto first = read(nullptr);
  require([&] {
    const cli::Data again = read(&first.second).first;
    const auto sum = [](const auto& X) { return X.sum(); };
    const double total = std::visit(sum, first.first.X);
    const auto is_finite = [](const auto& X) { return (0 * X).sum() == 0; };
    return std::visit(is_finite, again.X) && again.y.allFinite() && again.y == first.first.y &&
           again.features() == static_cast<Eigen::Index>(first.second.features) &&
           (std::isnan(total) || std::visit(sum, again.X) == total);
  });
}

}  // namespace
}  // namespace io_test

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const auto read = std::map<std::string, void (*)(const std::string&)>{
      {"json", io_test::read_json},
      {"libsvm_model", io_test::read_libsvm_model},
      {"formula", table_test::try_formula},
      {"libsvm_data", io_test::read_libsvm_data},
      {"table",
       io_test::read_table}}.at(std::getenv("FUZZ_READER"));
  io_test::allowing_refusal([&] { read(std::string(bytes, bytes + size)); });
  return 0;
}
