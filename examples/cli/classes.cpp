#include "classes.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "shared/outputs.hpp"

namespace cli {
namespace {

std::set<double> classes_in(const Data& data) {
  std::set<double> classes;
  for (Eigen::Index i = 0; i < data.y.size(); ++i) {
    if (data.weights[i] > 0) classes.insert(data.y[i]);
  }
  return classes;
}

}  // namespace

std::set<double> checked_classes(const Data& data, const Schema& schema,
                                 const std::string& other_flags) {
  const std::string target = schema.design.response();
  std::set<double> labels = classes_in(data);
  if (labels.size() == 1) {
    fail("the target ", in_quotes(target), " is ", in_quotes(schema.label(*labels.begin())),
         " in every row to be fitted; classification needs two classes");
  }
  // A measurement taken for labels would train thousands of classifiers, to no purpose.
  const bool are_whole = std::ranges::all_of(labels, [](double y) { return y == std::floor(y); });
  const bool mostly_differ = 2 * labels.size() > data.rows();
  if (!schema.predicts_numbers() || labels.size() <= 20 || (are_whole && !mostly_differ))
    return labels;
  fail("the target ", in_quotes(target), " has ", labels.size(), " different values, which",
       " look like measurements rather than classes. Use ", other_flags, ", or add --categorical ",
       shell_word(target));
}

void note_unseen_classes(const Data& data, const Data& held, const Schema& schema,
                         Terminal& terminal) {
  const std::set<double> fitted = classes_in(data);
  Names unseen;
  for (const double label : classes_in(held)) {
    if (!fitted.contains(label)) unseen.push_back(schema.label(label));
  }
  if (unseen.empty()) return;
  terminal.note(text("the model will never predict ", listed(unseen),
                     ", which only held-out rows have; --holdout keeps every class"));
}

}  // namespace cli
