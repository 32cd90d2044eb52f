#include "table/splitter.hpp"

#include <new>

#include "table/text.hpp"

namespace cli {

std::size_t Record::filled_size() const {
  std::size_t count = size();
  while (count > 0 && (*this)[count - 1].empty()) --count;
  return count;
}

void Record::restart(std::size_t line) {
  line_ = line;
  text_.clear();
  ends_.clear();
}

void Record::append(std::string_view cell) {
  if (size() > max_columns) return;  // One more than the limit is enough to refuse it.
  text_ += cell;
  ends_.push_back(static_cast<std::uint32_t>(text_.size()));
}

Splitter::Splitter(char delimiter) : delimiter_(delimiter) {
  csv_init(&parser_, 0);
  csv_set_delim(&parser_, static_cast<unsigned char>(delimiter));
  csv_set_blk_size(&parser_, std::size_t{1} << 16U);
}

Splitter::State Splitter::add(const Line& line) {
  const bool continues = state_ == State::inside_quotes;
  if (!continues) record_.restart(line.number);
  if (parse(line.text, CSV_STRICT) == State::stray_quote && !continues) {
    // A quote as in 5" is harmless, provided that it does not swallow the lines below.
    reset();
    record_.restart(line.number);
    if (parse(line.text, 0) != State::complete) state_ = State::stray_quote;
  }
  if (state_ == State::stray_quote) reset();
  return state_;
}

Splitter::State Splitter::parse(std::string_view line, unsigned char rules) {
  const auto on_cell = [](void* bytes, std::size_t size, void* self) {
    auto& splitter = *static_cast<Splitter*>(self);
    const std::string_view cell = trimmed({static_cast<const char*>(bytes), size});
    if (!cell.empty() || splitter.delimiter_ != ' ') splitter.record_.append(cell);
  };
  const auto on_end = [](int /*ending*/, void* self) {
    static_cast<Splitter*>(self)->state_ = State::complete;
  };
  csv_set_opts(&parser_, rules | CSV_REPALL_NL);
  state_ = State::inside_quotes;
  for (const std::string_view part : {line, std::string_view("\n")}) {
    if (csv_parse(&parser_, part.data(), part.size(), on_cell, on_end, this) < part.size()) {
      if (csv_error(&parser_) != CSV_EPARSE) throw std::bad_alloc();
      return state_ = State::stray_quote;
    }
  }
  return state_;
}

void Splitter::reset() { csv_fini(&parser_, nullptr, nullptr, nullptr); }

}  // namespace cli
