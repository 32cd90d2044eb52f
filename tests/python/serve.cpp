// serve MODEL.json ROWS.csv: a prediction on each line, from a model that Python saved.

#include <iostream>
#include <plumbline/io/csv.hpp>
#include <plumbline/io/json.hpp>
#include <string>
#include <vector>

int main(int argc, char** argv) {
  namespace pl = plumbline;
  const std::vector<std::string> files(argv + 1, argv + argc);
  const auto model = pl::load_json<pl::TableModel>(files.at(0));
  const pl::Table rows = pl::read_csv(files.at(1));
  std::cout.precision(17);
  if (model.labels().empty()) {
    for (const double prediction : model.predict(rows)) std::cout << prediction << '\n';
  } else {
    for (const std::string& label : model.predict_labels(rows)) std::cout << label << '\n';
  }
}
