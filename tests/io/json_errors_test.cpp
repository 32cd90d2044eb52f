#include "io/files.hpp"
#include "support/allocations.hpp"
#include "support/catch.hpp"

namespace io_test {
namespace {

using Json = nlohmann::json;
using Rolling = pl::RollingLeastSquares<double>;
using Recursive = pl::RecursiveLeastSquares<double>;

/// Loads the fixture of T with one value changed.
template <class T>
T load_with(const char* place, const Json& value) {
  Json document = pl::load_json<Json>(fixture(pl::detail::io::Format<T>::kind));
  document[Json::json_pointer(place)] = value;
  return from_text<T>(document.dump());
}

template <class T>
std::string complaint(const char* place, const Json& value) {
  return support::message_of<pl::InvalidInput>([&] { load_with<T>(place, value); });
}

std::string complaint_about(const std::string& text) {
  return support::message_of<pl::InvalidInput>([&] { from_text<pl::LinearModel>(text); });
}

TEST_CASE("what is not a saved model is called what it is") {
  CHECK(complaint_about("") == "the input: it is empty");
  CHECK_THAT(complaint_about("svm_type c_svc\n"), ContainsSubstring("not valid JSON"));
  CHECK_THAT(complaint_about("{\n\"a\": 1,,}"), ContainsSubstring("line 2, column 8"));
  CHECK_THAT(complaint_about("{} {}"), ContainsSubstring("expected end of input"));
  CHECK_THAT(complaint_about("[1e999]"), ContainsSubstring("the input: it is not"));
  CHECK_THAT(complaint_about("[1, 2]"), ContainsSubstring("not a saved model"));
  CHECK_THAT(complaint_about("\xFF\xFE{"), ContainsSubstring("not valid JSON"));
  CHECK_THAT(complaint_about(R"({"a": 1, "a": 2})"), ContainsSubstring("'a' appears twice"));
  CHECK(complaint_about('"' + std::string(100'000, 'x') + "\xFF").size() < 300);

  const Scratch folder;
  CHECK_THROWS_SAYING(pl::load_json<Json>(folder / "absent"), pl::InvalidInput, "cannot read");
  CHECK_THROWS_SAYING(pl::load_json<Json>(folder / "."), pl::InvalidInput, "read");
}

TEST_CASE("a NUL byte does not end JSON") {
  const std::string model = contents(fixture("linear_model"));
  for (const std::string& before : {model, model + std::string(50'000, ' ')}) {
    CHECK_THAT(complaint_about(before + '\0' + "more"),
               ContainsSubstring("byte " + std::to_string(before.size() + 1) + " is NUL"));
  }
}

TEST_CASE("a stream that throws on failure reads a good file") {
  const auto strict = [](const std::string& text) {
    std::istringstream in(text);
    in.exceptions(std::ios::failbit | std::ios::badbit | std::ios::eofbit);
    return in;
  };
  auto json = strict(contents(fixture("svc_model")));
  auto model = strict(exported(pl::load_json<pl::SvcModel>(json)));
  CHECK(pl::read_libsvm_model<pl::SvcModel>(model).classes() == Eigen::Vector3d(2, 5, 9));
  auto data = strict("7 1:2");
  CHECK(pl::read_libsvm(data).y[0] == 7);
}

TEST_CASE("a newer version, another kind and another type are each refused") {
  CHECK_THAT(complaint<pl::LinearModel>("/version", 2), ContainsSubstring("a newer Plumbline"));
  CHECK_THROWS_SAYING(pl::load_json<pl::SvrModel>(fixture("svc_model")), pl::InvalidInput,
                      "svc_model.json: kind is 'svc_model'; it must be 'svr_model'");
  CHECK_THROWS_SAYING(pl::load_json<pl::BasicLinearModel<float>>(fixture("linear_model")),
                      pl::InvalidInput, "scalar is 'double'; it must be 'float'");
  using Fixed = pl::RecursiveLeastSquares<float, 3>;
  CHECK_THROWS_SAYING(from_text<Fixed>(to_text(pl::RecursiveLeastSquares<float>(2))),
                      pl::InvalidInput, "features is 2; it must be 3 for this type");
  CHECK_THROWS_SAYING(
      from_text<pl::NormalEquations<>>(to_text(pl::NormalEquations<Eigen::Dynamic>(2, 3))),
      pl::InvalidInput, "outputs is 3");
}

TEST_CASE("an inconsistent file is refused, naming the place") {
  const auto says = [](const char* text) { return ContainsSubstring(text); };
  CHECK_THAT(complaint<pl::LinearModel>("/coefficients/1", nullptr),
             says("coefficients[1] is null"));
  CHECK_THAT(complaint<pl::LinearModel>("/features", 3), says("has 2 entries; it needs 3"));
  CHECK_THAT(complaint<pl::LinearModel>("/features", 2.5), says("a whole number"));
  using Generalized = pl::GeneralizedLinearModel;
  CHECK_THAT(complaint<Generalized>("/loss/type", "probit"), says("loss.type is 'probit'"));
  CHECK_THAT(complaint<Generalized>("/loss/type", "huber"), says("loss.delta is missing"));
  CHECK_THAT(complaint<Generalized>("/loss/power", 3), says("power is 3"));
  CHECK_THAT(complaint<pl::LogisticModel>("/classes/1", 2), says("must ascend"));
  CHECK_THAT(complaint<pl::LogisticModel>("/classes/3", 10), says("classes has 4 entries"));
  CHECK_THAT(complaint<pl::SvcModel>("/support_vectors/0/indices/0", 2),
             says("support_vectors[0].indices[0] is 2"));
  CHECK_THAT(complaint<pl::SvcModel>("/functions/1/dual_coefficients/indices/1", 0),
             says("functions[1].dual_coefficients.indices[1] is 0"));
  CHECK_THAT(complaint<pl::SvcModel>("/classes/0", 7), says("must ascend"));
  CHECK_THAT(complaint<pl::SvcModel>("/tie_order/0", 2), says("each label once"));
  CHECK_THAT(complaint<pl::SvcModel>("/kernel/gamma", -1), says("gamma is -1"));
  CHECK_THAT(complaint<pl::SvrModel>("/scaling/scale/0", 0), says("scaling.scale"));
  CHECK_THAT(complaint<pl::NormalEquations<>>("/scale/0", 3), says("power of two"));
  CHECK_THAT(complaint<pl::NormalEquations<>>("/rows", 0), says("do not agree"));
  CHECK_THAT(complaint<Recursive>("/forgetting", 1.5), says("forgetting is 1.5"));
  CHECK_THAT(complaint<Recursive>("/factor/triangle/1/0", 0), says("pivots are 0"));
  CHECK_THAT(complaint<Recursive>("/samples", -1), says("samples is -1"));
  CHECK_THAT(complaint<Recursive>("/factor/open_directions", Json::parse("[[0, 1, 0]]")),
             says("nullity is 1"));
  CHECK_THAT(complaint<Recursive>("/factor/mean_squares/1", -1), says("mean_squares is -1"));
  CHECK_THAT(complaint<Rolling>("/removals", 7), says("removals is 7"));
  CHECK_THAT(complaint<Rolling>("/phase", 6), says("phase is 6"));
  CHECK_THAT(complaint<Rolling>("/samples/0/0", -1), says("negative weight"));
}

TEST_CASE("a whole number may be written with a point") {
  CHECK(load_with<pl::LinearModel>("/features", 2.0).features() == 2);
  CHECK(load_with<pl::SvcModel>("/support_indices/2", 9.0).support_indices()[2] == 9);
  CHECK_THAT(complaint<Recursive>("/samples", 1e17), ContainsSubstring("a whole number"));
}

TEST_CASE("a JSON file that claims a huge size is refused before anything large is allocated") {
  const support::AllocationCounter counter;
  for (const long claim : {1'000'000'000L, 100'000'000L}) {
    CHECK_THROWS_AS(load_with<pl::LinearModel>("/features", claim), pl::InvalidInput);
    CHECK_THROWS_AS(load_with<pl::MultiLinearModel>("/features", claim), pl::InvalidInput);
    CHECK_THROWS_AS(load_with<pl::GeneralizedLinearModel>("/features", claim), pl::InvalidInput);
    CHECK_THROWS_AS(load_with<pl::LogisticModel>("/features", claim), pl::InvalidInput);
    CHECK_THROWS_AS(load_with<pl::SvcModel>("/features", claim), pl::InvalidInput);
    CHECK_THROWS_AS(load_with<pl::SvrModel>("/features", claim), pl::InvalidInput);
  }
  CHECK_THROWS_AS(load_with<pl::NormalEquations<>>("/features", 1'000'000), pl::ResourceLimit);
  CHECK_THROWS_AS(load_with<pl::NormalEquations<>>("/features", 10'000), pl::InvalidInput);
  CHECK_THROWS_AS(load_with<Recursive>("/features", 1'000'000), pl::ResourceLimit);
  CHECK_THROWS_AS(load_with<Recursive>("/features", 10'000), pl::InvalidInput);
  CHECK_THROWS_AS(load_with<Rolling>("/window", 1'000'000'000), pl::ResourceLimit);
  CHECK_THROWS_AS(load_with<Rolling>("/window", 100'000'000), pl::InvalidInput);
  CHECK(counter.peak_bytes() < 1'000'000);
}

TEST_CASE("nesting stops at 64 levels, in both directions") {
  const auto nested = [](std::size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  CHECK(reloaded(Json::parse(nested(64))) == Json::parse(nested(64)));
  CHECK_THROWS_SAYING(to_text(Json::parse(nested(65))), pl::InvalidInput, "more than 64 deep");
  CHECK_THAT(complaint_about(nested(65)), ContainsSubstring("more than 64 deep"));
  CHECK_THAT(complaint_about(nested(1'000'000)), ContainsSubstring("more than 64 deep"));
}

TEST_CASE("memory_limit bounds what parsing takes, whatever the text is made of") {
  const std::string piece = GENERATE("0,", "[],", "{},", R"("",)", R"({"a":0},)", " ");
  CAPTURE(piece);
  std::string text = "[";
  while (text.size() < 2'000'000) text += piece;
  std::istringstream in(text + "0]");
  const support::AllocationCounter counter;
  CHECK_THROWS_AS(pl::load_json<Json>(in, {.memory_limit = 1'000'000}), pl::ResourceLimit);
  CHECK(counter.peak_bytes() <= 1'000'000);
}

}  // namespace
}  // namespace io_test
