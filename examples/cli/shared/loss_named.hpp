#pragma once

#include <optional>
#include <string>

#include "plumbline/io/number.hpp"
#include "plumbline/linear/model/loss.hpp"
#include "shared/text.hpp"

namespace cli {

/// poisson, or quantile:0.9; or quantile(0.9), as a report prints it.
inline pl::Loss loss_named(const std::string& word) {
  const std::size_t stop = word.find_first_of(":(");
  const std::string name = word.substr(0, stop);
  std::optional<double> number;
  if (stop != std::string::npos) {
    const bool is_closed = word[stop] == '(' && word.ends_with(')');
    const std::string digits = word.substr(stop + 1, word.size() - stop - (is_closed ? 2 : 1));
    number = pl::detail::io::parse_real(digits);
    if (!number) fail(digits, " is not a number such as 0.5 or 1e-3");
  }
  if (name == "tweedie") return pl::Loss::tweedie(number.value_or(1.5));
  if (name == "quantile") return pl::Loss::quantile(number.value_or(0.5));
  if (name == "huber" && number) return pl::Loss::huber(*number);
  if (name == "huber") fail("say from what size a residual is an outlier, as in huber:0.5");
  for (const pl::Loss& loss :
       {pl::Loss::squared(), pl::Loss::logistic(), pl::Loss::poisson(), pl::Loss::gamma()}) {
    if (word == to_string(loss.kind())) return loss;
  }
  fail(word, " is not one of squared, logistic, poisson, gamma, tweedie:POWER, huber:DELTA or",
       " quantile:TAU");
}

}  // namespace cli
