#include "plumbline/io/csv.hpp"

#include <sstream>
#include <string>

#include "support/catch.hpp"
#include "table/sample.hpp"

namespace table_test {

pl::Table parsed(const std::string& text, const pl::CsvOptions& options = {}) {
  std::istringstream in(text);
  return pl::read_csv(in, options);
}

TEST_CASE("read_csv reads numbers as people write them") {
  const pl::Table table = parsed(
      "Prices\n\nrate,price,mixed\n5%,$500.00,5%\n-0.7 %,\"($1,200.50)\",7\n0,-$3,1\nNA,4,2\n");
  CHECK(table["rate"].numbers().head(3) == Eigen::Vector3d(0.05, -0.007, 0));
  CHECK(table["rate"].is_missing(3));
  CHECK(table["price"].numbers() == Eigen::Vector4d(500, -1200.5, -3, 4));
  CHECK_THROWS_SAYING(table["mixed"].numbers(), pl::InvalidInput,
                      "line 5, column 'mixed': '7' has another unit than '5%'");
  CHECK(table.line(0) == 4);
  CHECK_THAT(table.notes().at(0), ContainsSubstring("took line 3 as the header"));

  const std::string rows = "354,94;7;cauc;yes;no\n123,46;12;afam;yes;no\n370,37;9;cauc;no;yes\n";
  const std::string file = "wage;education;ethnicity;smsa;parttime\n" + rows;
  CHECK(parsed(file)["wage"].numbers() == Eigen::Vector3d(354.94, 123.46, 370.37));
  CHECK_THROWS_SAYING(parsed(pl::detail::tables::replaced(file, ";", ",")), pl::InvalidInput,
                      "If '354,94' or the like is one number, with a decimal comma");
}

TEST_CASE("read_csv merges levels that differ in Unicode form") {
  const pl::Table table = parsed("y,g\n1,cafe\u0301\n2,\uFF54ea\n3,caf\u00E9\n4,tea\n");
  const pl::Design design("g ~ y", table);
  CHECK(design.classes() == Names{"caf\u00E9", "tea"});
  CHECK(design.apply(table).y == Eigen::Vector4d(0, 1, 0, 1));
}

TEST_CASE("a column that needs a guess fails only when it is used") {
  const std::string file =
      "y,zip,day,side,x\n1,02139,1/2/24,east,-200\n0,10001,2/2/24,East,1\n3,02139,3/2/24,west,2\n";
  const pl::Table table = parsed(file, {.missing = {"-200"}});
  const auto refuses = [&](const char* formula, const char* message) {
    CHECK_THROWS_SAYING(pl::Design(formula, table).apply(table), pl::InvalidInput, message);
  };
  refuses("y ~ zip", "line 2, column 'zip': '02139' has a leading zero");
  refuses("y ~ day", "line 2, column 'day'");
  refuses("y ~ side", "line 3, column 'side': 'East' is nearly 'east'");
  refuses("log(y) ~ x", "line 3, column 'y': log(y) is not finite");
  CHECK(pl::Design("y ~ factor(zip) | day", table).names() == Names{"zip=10001"});
  CHECK(parsed(file, {.numeric = {"zip"}})["zip"].numbers()[0] == 2139);
  CHECK(parsed(file, {.features = {"x", "y"}}).names() == Names{"y", "x"});
  CHECK(pl::Design("y ~ x", table).apply({{"x", {-200, 5}}}).rows == std::vector<pl::Index>{1});
  CHECK_THROWS_AS(parsed(file, {.memory_limit = 100}), pl::ResourceLimit);

  std::string late = "y,x\n";
  for (int i = 0; i < 1100; ++i) late += i == 1050 ? "1,?\n" : "1,2\n";
  CHECK(parsed(late)["y"].numbers().sum() == 1100);
  CHECK_THROWS_SAYING(pl::Design("y ~ x", parsed(late)), pl::InvalidInput, "line 1052, column 'x'");
}

}  // namespace table_test
