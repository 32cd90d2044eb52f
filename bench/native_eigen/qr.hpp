#pragma once

#include <cstddef>

namespace bench {

/// b = X.colPivHouseholderQr().solve(y), for a column-major X. No Eigen object crosses this call,
/// since its two sides align them differently.
[[gnu::visibility("default")]] void solve_by_native_qr(const double* X, const double* y,
                                                       std::ptrdiff_t rows, std::ptrdiff_t cols,
                                                       double* b);

}  // namespace bench
