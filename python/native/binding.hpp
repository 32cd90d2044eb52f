// What the files of the extension share.
#pragma once

#include <nanobind/eigen/dense.h>
#include <nanobind/eigen/sparse.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <optional>
#include <string>

#include "plumbline/model/linear_model.hpp"

namespace binding {

namespace nb = nanobind;
namespace pl = plumbline;

using Vector = Eigen::Ref<const Eigen::VectorXd>;
using Weights = std::optional<Eigen::VectorXd>;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

/// The enumerator, up to `last`, that has this name.
template <class Enum>
Enum named(const std::string& name, Enum last, const char* what) {
  std::string names;
  for (int k = 0; k <= static_cast<int>(last); ++k) {
    if (name == to_string(static_cast<Enum>(k))) return static_cast<Enum>(k);
    names += (k > 0 ? ", " : "") + std::string(to_string(static_cast<Enum>(k)));
  }
  pl::detail::reject(what, " is '", name, "'; it must be one of ", names);
}

inline pl::Intercept intercept_if(bool is_fitted) {
  return is_fitted ? pl::Intercept::free : pl::Intercept::none;
}

void bind_linear(nb::module_& module);
void bind_svm(nb::module_& module);
void bind_tables(nb::module_& module);

}  // namespace binding
