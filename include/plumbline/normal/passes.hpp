#pragma once

#include <Eigen/Core>
#include <vector>

#include "plumbline/linalg/dense/residual.hpp"
#include "plumbline/normal/factor.hpp"
#include "plumbline/simd/double_double.hpp"

namespace plumbline::detail {

/// Stands for the output y = 0.
inline constexpr Index no_output = -1;

/// One output's coefficients on the columns [X, 1], scaled by the frame but not shifted, and what
/// the last pass found about them.
struct Estimate {
  Index output = 0;
  std::vector<DoubleDouble> b;
  /// [X, 1]' W r for r = y - [X, 1] b, on the same columns.
  std::vector<DoubleDouble> gradient;
  /// The norm of r, with weights: the gradient's rounding is in proportion to it.
  double residual_norm = 0;
  /// How the next pass may sum, and the lengths of the columns for its anchors.
  Summing summing = Summing::exact;
  const double* lengths = nullptr;
};

/// All that the solver may ask of the data once it has their sums.
class Passes {
 public:
  Passes() = default;
  Passes(const Passes&) = delete;
  Passes& operator=(const Passes&) = delete;
  virtual ~Passes() = default;

  /// The lower triangle of [Q, 1]' W [Q, 1]. Row i of Q is R^-1 times row i of the columns that
  /// `factor.order` lists first, shifted by the frame and then by their offsets. R is lower
  /// triangular, and its size says how many columns those are.
  virtual DenseMatrix preconditioned_sums(const Frame& frame, const Factor& factor,
                                          const DenseMatrix& R) const = 0;

  /// Fills in the gradient and the residual norm of each estimate, summing as it says or better.
  virtual void find_gradients(const Frame& frame,
                              const std::vector<Estimate*>& estimates) const = 0;
};

}  // namespace plumbline::detail
