// A probe reads its temperature nine times at fixed moments, and firmware wants the parabola
// through the readings. The fit is linear in them, so it can be worked out beforehand.
//
//   constexpr_operator --emit > examples/parabola_table.hpp    writes the table
//   constexpr_operator                                         uses it
#include <array>
#include <cstddef>
#include <cstdio>
#include <string_view>

#include "parabola_table.hpp"
#include "plumbline/streaming.hpp"

namespace {

/// All that runs on the device: no library, no heap, 27 multiplications.
constexpr std::array<double, 3> fit_parabola(const std::array<double, 9>& readings) {
  std::array<double, 3> parabola{};
  for (std::size_t j = 0; j < 3; ++j) {
    for (std::size_t i = 0; i < 9; ++i) parabola[j] += parabola_table[j][i] * readings[i];
  }
  return parabola;
}

void emit(const plumbline::FixedDesign& design) {
  std::printf(
      "// Written by `constexpr_operator --emit`. Rows: the slopes, then the intercept.\n"
      "#pragma once\n\n#include <array>\n\n// clang-format off\n"
      "inline constexpr std::array<std::array<double, %td>, %td> parabola_table{{\n",
      design.rows(), design.features() + 1);
  for (const auto& row : design.matrix().rowwise()) {
    for (Eigen::Index i = 0; i < row.size(); ++i) {
      std::printf("%s% .16e", i == 0 ? "    {" : i % 3 == 0 ? ",\n     " : ", ", row[i]);
    }
    std::puts("},");
  }
  std::puts("}};\n// clang-format on");
}

}  // namespace

int main(int argc, char** argv) {
  const Eigen::VectorXd seconds{{0, 0.1, 0.2, 0.4, 0.6, 0.9, 1.2, 1.6, 2}};
  Eigen::MatrixXd X(9, 2);
  X << seconds, seconds.cwiseAbs2();
  const plumbline::FixedDesign design(X);
  if (argc > 1 && std::string_view(argv[1]) == "--emit") {
    emit(design);
    return 0;
  }

  static constexpr std::array readings{20.02, 20.27, 20.59, 21.11, 21.64,
                                       22.28, 22.89, 23.51, 24.01};
  constexpr auto parabola = fit_parabola(readings);
  static_assert(parabola[1] < 0, "the compiler has found that the warming slows");

  Eigen::Vector3d fitted;
  design.solve(Eigen::VectorXd::Map(readings.data(), 9), fitted);
  std::printf("at compile time: %.6f %+.6f t %+.6f t^2\n", parabola[2], parabola[0], parabola[1]);
  std::printf("at run time:     %.6f %+.6f t %+.6f t^2\n", fitted[2], fitted[0], fitted[1]);
  return fitted.isApprox(Eigen::Vector3d::Map(parabola.data()), 1e-13) ? 0 : 1;
}
