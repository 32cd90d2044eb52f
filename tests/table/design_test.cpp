#include "plumbline/table.hpp"

#include <cmath>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "table/sample.hpp"

namespace table_test {

struct FromR {
  const char* formula;
  const char* names;
  double digest;
};

// M <- model.matrix(formula, d) without its intercept, and sum(M * cos(row(M) + 13 * col(M))).
const std::vector<FromR> from_r{
    {"y ~ x + a", "x;a=q;a=r", 1.3689027138417889},
    {"y ~ a*b", "a=q;a=r;b=v;a=q:b=v;a=r:b=v", 0.79501220200596645},
    {"y ~ a:b", "a=p:b=u;a=q:b=u;a=r:b=u;a=p:b=v;a=q:b=v;a=r:b=v", -0.059890797766627341},
    {"y ~ a:b - 1", "a=p:b=u;a=q:b=u;a=r:b=u;a=p:b=v;a=q:b=v;a=r:b=v", -0.059890797766627341},
    {"y ~ 0 + x + a + b", "x;a=p;a=q;a=r;b=v", 1.7770915900799706},
    {"y ~ x:a", "x:a=p;x:a=q;x:a=r", 2.9130153922447923},
    {"y ~ x + x:a", "x;x:a=q;x:a=r", 7.3838802476349477},
    {"y ~ a + x:a", "a=q;a=r;a=p:x;a=q:x;a=r:x", 7.4647624412068474},
    {"y ~ b:a + a", "a=q;a=r;b=v:a=p;b=v:a=q;b=v:a=r", 0.48021276083935055},
    {"y ~ x:a + b - 1", "b=u;b=v;x:a=p;x:a=q;x:a=r", 7.3082480081708461},
    {"y ~ a*b - 1", "a=p;a=q;a=r;b=v;a=q:b=v;a=r:b=v", 0.77950817284023632},
    {"y ~ a*b*x - a:b", "a=q;a=r;b=v;x;a=q:x;a=r:x;b=v:x;a=q:b=v:x;a=r:b=v:x", 14.294796339015271},
    {"y ~ (a + b + x)^2", "a=q;a=r;b=v;x;a=q:b=v;a=r:b=v;a=q:x;a=r:x;b=v:x", 6.6155935774351855},
    {"y ~ (a + x)*(b + z)", "a=q;a=r;x;b=v;z;a=q:b=v;a=r:b=v;a=q:z;a=r:z;x:b=v;x:z",
     -23.05823379103613},
    {"y ~ a/x", "a=q;a=r;a=p:x;a=q:x;a=r:x", 7.4647624412068474},
    {"y ~ (a + b)/x", "a=q;a=r;b=v;a=p:b=u:x;a=q:b=u:x;a=r:b=u:x;a=p:b=v:x;a=q:b=v:x;a=r:b=v:x",
     2.0660853491058142},
    {"y ~ x:z + x:a", "x:z;x:a=q;x:a=r", -20.909460528608104},
    {"y ~ a:b + a:factor(k)",
     "a=p:b=u;a=q:b=u;a=r:b=u;a=p:b=v;a=q:b=v;a=r:b=v;a=p:k=10;a=q:k=10;a=r:k=10",
     -0.33941167006090522},
    {"y ~ x:a + x:b - 1", "x:a=p;x:a=q;x:a=r;x:b=v", 8.327178016459218},
    {"log(y) ~ .", "x;z;a=q;a=r;b=v;k", 6.5362326890668401},
    {"y ~ . - a + log(z):b", "x;z;b=v;k;b=u:log(z);b=v:log(z)", 11.405044003909778},
    {"y ~ -1 + a + 1", "a=q;a=r", -0.085374187728714412},
    {"y ~ a - (1 + x)", "a=p;a=q;a=r", -0.16685027853810466},
    {"y ~ a:x + x - 1", "x;a=p:x;a=q:x;a=r:x", 7.0377360507125859},
    {"y ~ poly(x, 3)", "poly(x, 3)1;poly(x, 3)2;poly(x, 3)3", -0.40806156817204464},
    {"y ~ poly(x, 2)*a",
     "poly(x, 2)1;poly(x, 2)2;a=q;a=r;poly(x, 2)1:a=q;poly(x, 2)2:a=q;poly(x, 2)1:a=r;poly(x, "
     "2)2:a=r",
     0.16785341368251896},
    {"y ~ poly(x, 2):poly(z, 2, raw = TRUE)",
     "poly(x, 2)1:poly(z, 2, raw = TRUE)1;poly(x, 2)2:poly(z, 2, raw = TRUE)1;poly(x, 2)1:poly(z, "
     "2, raw = TRUE)2;poly(x, 2)2:poly(z, 2, raw = TRUE)2",
     3.106022452830127},
    {"y ~ I(-x^2 + 2^-z/3 - 1) + sqrt(z):exp(x/9)", "I(-x^2 + 2^-z/3 - 1);sqrt(z):exp(x/9)",
     -13.766448140293678},
    {"y ~ I(x > 3)*z - 1", "I(x > 3)=FALSE;I(x > 3)=TRUE;z;I(x > 3)=TRUE:z", 21.636425968611903},
    {"y ~ x + offset(log(z)) + factor(k)", "x;k=10", 2.0592552129644752},
    {"y ~ b + x:z:a + a:b", "b=v;b=u:a=q;b=v:a=q;b=u:a=r;b=v:a=r;x:z:a=p;x:z:a=q;x:z:a=r",
     56.819803751076087},
};

TEST_CASE("a design gives R's model matrix") {
  for (const FromR& expected : from_r) {
    INFO(expected.formula);
    const pl::DesignData data = pl::Design(expected.formula, sample()).apply(sample());
    std::string names;
    for (const std::string& name : data.names) names += (names.empty() ? "" : ";") + name;
    CHECK(names == expected.names);
    const Eigen::MatrixXd X = data.X;
    double digest = 0;
    for (int i = 0; i < X.rows(); ++i) {
      for (int j = 0; j < X.cols(); ++j) digest += X(i, j) * std::cos(i + 1 + 13 * (j + 1));
    }
    CHECK_THAT(digest, WithinAbs(expected.digest, 1e-12));
  }
}

TEST_CASE("a design keeps its polynomials and levels for new rows") {
  const pl::Design design("y ~ poly(x, 3) + a + factor(k)", sample());
  const auto data = design.apply({{"k", {"10.0", "2"}}, {"a", {"r", "p"}}, {"x", {-1, 9}}});
  const Eigen::MatrixXd expected{
      // predict(poly(d$x, 3), c(-1, 9))
      {-0.79745821443506082, 1.6484044716650175, -3.1435060219554773, 0, 1, 1},
      {0.86680240699463162, 2.2198553139329591, 5.8992382106112506, 0, 0, 0}};
  CHECK((Eigen::MatrixXd(data.X) - expected).norm() < 1e-13);
  CHECK(data.y.size() == 0);
  CHECK(design.terms()[1].name == "a");
  CHECK(design.terms()[1].first == 3);
  CHECK(design.terms()[1].count == 2);

  const pl::Table distant{{"t", Eigen::VectorXd::LinSpaced(50, 1.7e9, 1.7e9 + 49)}};
  const Eigen::MatrixXd Q = pl::Design("~ poly(t, 6)", distant).apply(distant).X;
  CHECK((Q.transpose() * Q).isIdentity(1e-12));
}

TEST_CASE("a design gives the response, offsets and fixed effects of the complete rows") {
  const pl::Table table{{"n", {1, 2, NAN, 4, 5}},
                        {"odd name", {1, 2, 3, 4, 8}},
                        {"g", {"b", "a", "c", "", "b"}},
                        {"h", {10, 9, 9, 9, 9}},
                        {"unused", {NAN, NAN, NAN, NAN, NAN}}};
  const pl::Design design("n / 2 ~ . - unused + offset(log2(`odd name`)) | g + h:g", table);
  const auto data = design.apply(table);
  CHECK(data.rows == std::vector<pl::Index>{0, 1, 4});
  CHECK(data.names == Names{"odd name"});
  CHECK(data.y == Eigen::Vector3d(0.5, 1, 2.5));
  CHECK(data.offset == Eigen::Vector3d(0, 1, 3));
  CHECK(data.groups == Eigen::MatrixXi{{1, 2}, {0, 0}, {1, 1}});
  CHECK(design.group_names() == Names{"g", "h:g"});
  CHECK(design.group_levels(1) == Names{"9:a", "9:b", "10:b"});
  CHECK_THROWS_SAYING(design.apply({{"odd name", 1}, {"g", "a"}, {"h", 10}}), pl::InvalidInput,
                      "columns 'h', 'g': the model knows no row with the levels '10', 'a'");

  CHECK(pl::Design("g ~ h", table).apply(table).y == Eigen::Vector4d(1, 0, 2, 1));
  CHECK(pl::Design("n > 2 ~ h", table).apply(table).y == Eigen::Vector4d(0, 0, 1, 1));
  CHECK(pl::Design("n ~ h - 1", table).apply(table).intercept == pl::Intercept::none);
  CHECK(pl::Design("n ~ g - 1 | h", table).names() == Names{"g=b"});
}

TEST_CASE("a design with many levels is sparse") {
  std::vector<int> ids;
  ids.reserve(6000);
  for (int i = 0; i < 6000; ++i) ids.push_back(i % 3000);
  const pl::Table table{{"id", ids}, {"x", Eigen::VectorXd::LinSpaced(6000, 1, 6000)}};
  const auto data = pl::Design("~ x * C(id)", table).apply(table, {.memory_limit = 300'000});
  REQUIRE(data.X.is_sparse());
  CHECK(data.X.cols() == 5999);
  CHECK(data.names[3004] == "x:id=5");
  CHECK(data.X(3005, 3004) == 3006);
  CHECK(data.X(3005, 3005) == 0);
  CHECK_FALSE(pl::Design("y ~ a * b", sample()).apply(sample()).X.is_sparse());
  CHECK_THROWS_SAYING(pl::Design("~ C(id):C(x):C(x + 1)", table), pl::ResourceLimit,
                      "columns of X");
}

TEST_CASE("a bad value in a table names its row and column") {
  const pl::Design design("y ~ log(x) + a + x:z", sample());
  const auto refuses = [&](const pl::Table& rows, const char* message) {
    CHECK_THROWS_SAYING(design.apply(rows, {.drop_incomplete = false}), pl::InvalidInput, message);
  };
  refuses({{"x", {1, 0}}, {"a", {"p", "p"}}, {"z", {1, 1}}},
          "row 1 (counting from 0), column 'x': log(x) is not finite in this row, where x is 0");
  refuses({{"x", 1}, {"a", "s"}, {"z", 1}},
          "row 0 (counting from 0), column 'a': 's' is not among the levels");
  refuses({{"x", "ten"}, {"a", "p"}, {"z", 1}}, "column 'x': 'ten' is not a finite number");
  refuses({{"x", 1}, {"a", ""}, {"z", 1}}, "column 'a': the value is missing");
  refuses({{"x", 1e200}, {"a", "p"}, {"z", 1e200}}, "columns 'x', 'z': x:z is not finite");
  refuses({{"X", 1}, {"a", "p"}, {"z", 1}}, "no column 'x'; the nearest name is 'X'");
  CHECK(design.apply({{"x", 1}, {"a", "s"}, {"z", 1}}, {.drop_unseen = true}).rows.empty());
  CHECK_THROWS_SAYING((pl::Table{{"x", {1, 2}}, {"y", 1}}), pl::InvalidInput, "must match");
  CHECK_THROWS_SAYING((pl::Table{{"x", 1}, {"x", 1}}), pl::InvalidInput, "two columns");
}

TEST_CASE("a mistake in a formula is pointed at") {
  const pl::Table table = sample().add("education", sample()["x"].numbers());
  const auto refuses = [&](const std::string& formula, const char* message) {
    INFO(formula.substr(0, 100));
    CHECK_THROWS_SAYING(pl::Design(formula, table), pl::InvalidInput, message);
  };
  refuses("y ~ x + educaton",
          "at character 9: there is no column 'educaton'; the nearest name is 'education'\n"
          "  y ~ x + educaton\n"
          "          ^");
  refuses("y x", "character 3: '~' must come here");
  refuses("y ~ x +", "it ends where it needs a column");
  refuses("y ~ x z", "character 7: an operator");
  refuses("y ~ log(x", "it ends where it needs ')'");
  refuses("y ~ ln(x)", "'ln' is not a function");
  refuses("y ~ x^2", "I(x^2)");
  refuses("y ~ 2*x", "arithmetic needs I()");
  refuses("y ~ `x", "backtick");
  refuses("y ~ y + x", "also among the terms");
  refuses("y ~ x:offset(z)", "interaction");
  refuses("y ~ x | a * b", "between fixed effects");
  refuses("y ~ poly(k, 2)", "more than 2 different values");
  refuses("y ~ poly(x, 26)", "from 1 to 25");
  refuses("y ~ x | I(z * 1e17)", "past 2^53");
  refuses("y ~ factor(0 * x)", "two levels or more");
  for (const char* start : {"y ~ ", "y ~ I"})
    refuses(start + std::string(9999, '('), "limit of 64");
  refuses("y ~ I(" + std::string(9999, '-'), "limit of 64");
  std::string many = "(x";
  for (int k = 1; k < 500; ++k) many += " + I(x + " + std::to_string(k) + ")";
  refuses("y ~ " + many + ")^2", "limit of 100000 terms");
}

}  // namespace table_test
