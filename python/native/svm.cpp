// Support vector machines. Python holds the library's model.

#include "plumbline/svm.hpp"

#include <map>
#include <tuple>

#include "evidence.hpp"
#include "interrupt.hpp"
#include "model.hpp"

namespace binding {
namespace {

/// What the three fits have in common.
struct SvmSettings {
  SvmSettings(const std::string& name, int degree, double gamma, double coef0, double goal,
              std::size_t bytes, std::optional<pl::Index> steps)
      : kernel(name == "linear"        ? pl::Kernel::linear()
               : name == "precomputed" ? pl::Kernel::precomputed()
               : name == "poly"        ? pl::Kernel::polynomial(degree, gamma, coef0)
               : name == "sigmoid"     ? pl::Kernel::sigmoid(gamma, coef0)
                                       : pl::Kernel::rbf(gamma)),
        tolerance(goal),
        cache_bytes(bytes),
        max_iterations(steps) {}

  /// fit(X, more..., [weights], options).
  template <class Fit, class Options, class... More>
  auto run(const Fit& fit, Options options, const Matrix& rows, const Weights& weights,
           const More&... more) const {
    options.kernel = kernel;
    options.tolerance = tolerance;
    options.cache_bytes = cache_bytes;
    options.max_iterations = max_iterations;
    return interruptible([&](Cancel cancel) {
      options.cancel = cancel;
      auto [model, report] = rows.pass_weighted(
          [&](const auto&... all) { return fit(all..., options); }, weights, more...);
      return std::tuple(std::move(model), Evidence::of(std::move(report)));
    });
  }

  pl::Kernel kernel;
  double tolerance;
  std::size_t cache_bytes;
  std::optional<pl::Index> max_iterations;
};

/// With a seed, it also fits probabilities.
auto fit_svc(const SvmSettings& settings, const Matrix& rows, const Vector& labels,
             const Weights& weights, double C, const std::map<double, double>& class_weights,
             std::optional<std::uint64_t> seed) {
  const pl::SvcOptions options{.C = C,
                               .class_weights = class_weights,
                               .probabilities = seed.has_value(),
                               .seed = seed.value_or(0)};
  return settings.run([](const auto&... all) { return pl::fit_svc(all...); }, options, rows,
                      weights, labels);
}

auto fit_svr(const SvmSettings& settings, const Matrix& rows, const Vector& y,
             const Weights& weights, double C, double epsilon) {
  return settings.run([](const auto&... all) { return pl::fit_svr(all...); },
                      pl::SvrOptions{.C = C, .epsilon = epsilon}, rows, weights, y);
}

auto fit_one_class(const SvmSettings& settings, const Matrix& rows, const Weights& weights,
                   double nu) {
  return settings.run([](const auto&... all) { return pl::fit_one_class(all...); },
                      pl::OneClassOptions{.nu = nu}, rows, weights);
}

double pooled_gamma(const Matrix& rows, const Weights& weights) {
  return rows.pass_weighted([](const auto&... all) { return pl::pooled_gamma(all...); }, weights);
}

/// Each part is a copy, so the model cannot be changed through it.
template <class Model>
nb::class_<Model> bind_svm_model(nb::module_& module, const char* name) {
  return bind_model<Model>(module, name)
      .def("support_indices", [](const Model& f) { return f.parts().support_indices; })
      .def("support_vectors", [](const Model& f) { return f.parts().support_vectors; })
      .def("dual_coefficients", [](const Model& f) { return f.parts().dual_coefficients; })
      .def("biases", [](const Model& f) { return f.parts().biases; })
      .def("coefficients", [](const Model& f) { return f.parts().coefficients; });
}

}  // namespace

void bind_svm(nb::module_& module) {
  using namespace nb::literals;
  auto svc = bind_svm_model<pl::SvcModel>(module, "SvcModel");
  def_on_rows(svc, "class_scores", [](const auto& f, const auto& X) { return f.class_scores(X); });
  bind_svm_model<pl::SvrModel>(module, "SvrModel");
  bind_svm_model<pl::OneClassModel>(module, "OneClassModel");

  nb::class_<SvmSettings>(module, "SvmSettings")
      .def(nb::init<std::string, int, double, double, double, std::size_t,
                    std::optional<pl::Index>>(),
           "kernel"_a, "degree"_a, "gamma"_a, "coef0"_a, "tolerance"_a, "cache_bytes"_a,
           "max_iterations"_a.none())
      .def("fit_svc", fit_svc, "X"_a, "labels"_a, "weights"_a.none(), "C"_a, "class_weights"_a,
           "seed"_a.none())
      .def("fit_svr", fit_svr, "X"_a, "y"_a, "weights"_a.none(), "C"_a, "epsilon"_a)
      .def("fit_one_class", fit_one_class, "X"_a, "weights"_a.none(), "nu"_a);
  module.def("pooled_gamma", pooled_gamma, "X"_a, "weights"_a.none(), WithoutGil());
}

}  // namespace binding
