#include <sys/resource.h>

#include <clocale>
#include <csignal>
#include <iomanip>
#include <locale>

#include "io/files.hpp"
#include "support/catch.hpp"

namespace io_test {
namespace {

pl::LinearModel model_of_size(Eigen::Index features) {
  return pl::LinearModel(Eigen::VectorXd::LinSpaced(features, 0.1, 1234.5));
}

/// As if the disk were full after a thousand bytes.
class FullDisk {
 public:
  FullDisk() : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit small{1000, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
  }
  ~FullDisk() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

TEST_CASE("a write that fails leaves the old file, and nothing else") {
  const Scratch folder;
  const fs::path path = folder / "model";
  std::ofstream(path) << "old";
  const auto on_full_disk = [](const auto& write) {
    return support::message_of<std::system_error>([&] {
      const FullDisk disk;
      write();
    });
  };
  const Eigen::Index size = GENERATE(100, 10'000);  // It fails on the flush, or before it.
  const pl::LinearModel model = model_of_size(size);
  const Eigen::VectorXd& x = model.coefficients();
  pl::SvmParts parts{.biases = x.head(1), .coefficients = {x}};
  parts.support_vectors.resize(0, size);
  parts.dual_coefficients.resize(0, 1);

  const auto names_it = ContainsSubstring("cannot write " + path.string());
  CHECK_THAT(on_full_disk([&] { pl::save_json(path, model); }), names_it);
  CHECK_THAT(on_full_disk([&] { pl::write_libsvm(path, x, x); }), names_it);
  CHECK_THAT(on_full_disk([&] { pl::write_libsvm_model(path, pl::SvrModel(parts)); }), names_it);
  CHECK_THROWS_AS(pl::save_json(path, nlohmann::json{{"a", 1}, {"b", "\xE9"}}), pl::InvalidInput);
  CHECK(contents(path) == "old");
  CHECK(folder.entries() == 1);
}

TEST_CASE("a stream that has overflowed does not replace its checkpoint") {
  const Scratch folder;
  pl::RecursiveLeastSquares<double> rls(1, {.intercept = pl::Intercept::none});
  pl::save_json(folder / "state", rls);
  using X = Eigen::Matrix<double, 1, 1>;
  REQUIRE(rls.try_update(X(1e-150), 1e150) == pl::RlsStatus::ok);
  REQUIRE(rls.try_update(X(1e150), 1) == pl::RlsStatus::overflow);
  CHECK_THROWS_SAYING(pl::save_json(folder / "state", rls), pl::InvalidInput, "finite");
  CHECK(pl::load_json<decltype(rls)>(folder / "state").samples() == 0);
}

TEST_CASE("replacing a file keeps its permissions, and the links that point to it") {
  const Scratch folder;
  const auto secret = fs::perms::owner_read | fs::perms::owner_write;
  fs::create_symlink("model", folder / "latest");
  pl::save_json(folder / "latest", model_of_size(2));
  fs::permissions(folder / "model", secret);
  pl::save_json(folder / "latest", model_of_size(3));
  CHECK(fs::is_symlink(folder / "latest"));
  CHECK(pl::load_json<pl::LinearModel>(folder / "model").features() == 3);
  CHECK(fs::status(folder / "model").permissions() == secret);
  CHECK(folder.entries() == 2);
}

TEST_CASE("a place that cannot be written is an error") {
  const Scratch folder;
  const pl::LinearModel model = model_of_size(2);
  fs::create_directory(folder / "folder");
  fs::create_symlink("loop", folder / "loop");
  std::ofstream(folder / "frozen") << "old";
  fs::permissions(folder / "frozen", fs::perms::owner_read);
  for (const char* name : {"absent/model", "folder", "loop", "frozen"}) {
    CHECK_THROWS_SAYING(pl::save_json(folder / name, model), std::system_error, name);
  }
  CHECK(contents(folder / "frozen") == "old");
  CHECK(folder.entries() == 3);
  std::ofstream closed;
  CHECK_THROWS_SAYING(pl::save_json(closed, model), std::system_error, "cannot write");
}

TEST_CASE("a pipe is written to, not replaced") {
  const Scratch folder;
  REQUIRE(folder.run("mkfifo pipe"));
  std::fstream reader(folder / "pipe", std::ios::in | std::ios::out);  // This does not wait.
  pl::save_json(folder / "pipe", nlohmann::json(12));
  REQUIRE(fs::is_fifo(folder / "pipe"));
  int value = 0;
  reader >> value;
  CHECK(value == 12);
}

/// Every format, out and in and out again, through streams with the global locale and odd flags.
std::string all_formats() {
  const pl::SvcModel svc = pl::load_json<pl::SvcModel>(fixture("svc_model"));
  std::stringstream data;
  data << std::hex << std::showpos << std::setw(90) << std::setprecision(2);
  const Eigen::VectorXd x = model_of_size(1200).coefficients();
  pl::write_libsvm(data, x.transpose(), x.tail(1));
  const auto [X, y] = pl::read_libsvm(data);
  return data.str() + exported(imported(exported(svc))) + to_text(reloaded(svc)) +
         to_text(reloaded(pl::LinearModel(X.transpose(), y[0])));
}

TEST_CASE("the C++ locale changes no file") {
  struct German : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const std::string expected = all_formats();
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new German));
  std::string found;
  CHECK_NOTHROW(found = all_formats());
  std::locale::global(before);
  CHECK(found == expected);
}

TEST_CASE("the C locale changes no file") {
  // A German decimal comma, and a Pashto decimal mark of two bytes.
  const std::string mark = GENERATE(",", "<U066B>");
  const Scratch folder;
  std::ofstream(folder / "source") << "LC_NUMERIC\ndecimal_point \"" << mark
                                   << "\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n";
  folder.run("localedef -c -f UTF-8 -i ./source ./foreign");
  const std::string expected = all_formats();
  setenv("LOCPATH", (folder / "").c_str(), 1);
  const bool is_set = std::setlocale(LC_NUMERIC, "foreign") != nullptr;
  unsetenv("LOCPATH");
  if (!is_set) SKIP("localedef cannot make a locale here");
  const std::string point = std::localeconv()->decimal_point;
  std::string found;
  CHECK_NOTHROW(found = all_formats());
  std::setlocale(LC_NUMERIC, "C");
  CHECK(point != ".");
  CHECK(found == expected);
}

}  // namespace
}  // namespace io_test
