#include <plumbline/io/csv.hpp>
#include <sstream>

int main() {
  std::istringstream file("y,side\n1,east\n2,west\n");
  const plumbline::Table table = plumbline::read_csv(file);
  return plumbline::Design("y ~ side", table).apply(table).X(1, 0) == 1 ? 0 : 1;
}
