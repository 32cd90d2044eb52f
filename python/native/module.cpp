// plumbline._core. The package's own classes are in Python; this only passes calls to the library.

#include <exception>
#include <system_error>

#include "evidence.hpp"
#include "matrix.hpp"

namespace binding {
namespace {

/// `InvalidInput` is a `std::invalid_argument`, and so a ValueError already.
void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const pl::ResourceLimit& error) {
    PyErr_SetString(PyExc_MemoryError, error.what());
  } catch (const std::system_error& error) {
    PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.code().value(), error.what()).ptr());
  }
}

void bind_shared(nb::module_& module) {
  nb::register_exception_translator(translate);

  nb::class_<Matrix>(module, "Matrix")
      .def(nb::init<Matrix::Grid<double>>(), nb::arg("X").noconvert())
      .def(nb::init<Matrix::Grid<float>>(), nb::arg("X").noconvert())
      .def(nb::init<bool, pl::Index, pl::Index, Matrix::List<double>, Matrix::List<int>,
                    Matrix::List<int>>());

  nb::class_<Evidence>(module, "Evidence")
      .def_static("written", Evidence::written)
      .def("text", [](const Evidence& evidence) { return evidence.text(); })
      .def("json", [](const Evidence& evidence) { return evidence.json(); })
      .def_ro("converged", &Evidence::converged)
      .def_ro("iterations", &Evidence::iterations)
      .def_ro("rank", &Evidence::rank)
      .def_ro("gap", &Evidence::gap);
}

}  // namespace
}  // namespace binding

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  binding::bind_shared(module);
  binding::bind_linear(module);
  binding::bind_svm(module);
  binding::bind_tables(module);
}
