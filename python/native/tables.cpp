// Formulas on data frames, and diagnoses.

#include <tuple>

#include "model.hpp"
#include "plumbline/diagnostics.hpp"
#include "summary.hpp"

namespace binding {
namespace {

/// Row i holds texts[codes[i]]. Whatever uses the column raises the objection, if there is one,
/// unless it asks for levels.
pl::Column text_column(const std::string& name, const std::vector<std::string>& texts,
                       const Eigen::VectorX<pl::Index>& codes, const std::string& objection) {
  auto all = cells(pl::Column(name, texts).select({codes.begin(), codes.end()}));
  all.objection = objection;
  return {name, std::move(all)};
}

std::tuple<std::optional<pl::TableModel>, Evidence> fit_frame(const Frame& frame,
                                                              const Request& request) {
  return interruptible([&](Cancel cancel) {
    const Summary summary(frame, request, cancel);
    return std::tuple(summary.model(), summary.evidence());
  });
}

Evidence diagnose_frame(const Frame& frame) {
  return interruptible([&](Cancel cancel) {
    const Frame::Rows rows = frame.encoded();
    const pl::Design& design = rows.schema.design;
    if (!design.group_names().empty()) {
      cli::fail("diagnose takes no fixed effects; write them before the | as factor(NAME)");
    }
    const pl::DiagnoseOptions options{
        .names = design.names(), .intercept = design.intercept(), .cancel = cancel};
    return Evidence::of(std::visit(
        [&](const auto& X) { return pl::diagnose(X, rows.data.weights, options); }, rows.data.X));
  });
}

Evidence diagnose_matrix(const Matrix& rows, const Weights& weights) {
  return interruptible([&](Cancel cancel) {
    const pl::DiagnoseOptions options{.cancel = cancel};
    return Evidence::of(rows.pass_weighted(
        [&](const auto&... all) { return pl::diagnose(all..., options); }, weights));
  });
}

}  // namespace

void bind_tables(nb::module_& module) {
  using namespace nb::literals;
  using Columns = std::vector<pl::Column>;
  using Model = pl::TableModel;
  nb::class_<pl::Column>(module, "Column")
      .def(nb::init<std::string, Vector>())
      .def_static("of_texts", text_column);
  nb::class_<Frame>(module, "Frame")
      .def(nb::init<std::string, Columns, std::optional<pl::Column>, Columns, bool>(), "formula"_a,
           "columns"_a, "weights"_a.none(), "clusters"_a, "drop_incomplete"_a);
  nb::class_<Request>(module, "Request")
      .def(nb::init<std::string, double, double, bool, std::optional<bool>, std::string,
                    std::string>(),
           "loss"_a, "ridge"_a, "lasso"_a, "standardize"_a, "inference"_a.none(),
           "standard_errors"_a, "weight_kind"_a);

  const auto on_table = [](auto f) {
    return [f](const Model& model, const Columns& columns) { return f(model, pl::Table(columns)); };
  };
  bind_saved<Model>(module, "TableModel")
      .def("labels", &Model::labels)
      .def("predict", on_table(std::mem_fn(&Model::predict)), WithoutGil())
      .def("predict_labels", on_table(std::mem_fn(&Model::predict_labels)), WithoutGil())
      .def("probabilities", on_table([](const Model& model, const pl::Table& table) {
             return model.predict_probabilities(table).probabilities;
           }),
           WithoutGil());

  module.def("fit_frame", fit_frame);
  module.def("diagnose_frame", diagnose_frame);
  module.def("diagnose_matrix", diagnose_matrix, "X"_a, "weights"_a.none());
}

}  // namespace binding
