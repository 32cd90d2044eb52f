#pragma once

// Least squares without all the rows at hand: NormalEquations for blocks, RecursiveLeastSquares and
// RollingLeastSquares for single samples, and FixedDesign for one X and many y.

#include "plumbline/regression/streaming/fixed_design.hpp"
#include "plumbline/regression/streaming/normal_equations.hpp"
#include "plumbline/regression/streaming/rolling.hpp"
#include "plumbline/rls.hpp"
