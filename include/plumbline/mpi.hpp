#pragma once

// Fits to rows that are spread over the ranks of a communicator. Every rank calls one with its own
// rows, which may be none, and the same options but for `offset`, `threads` and the run control,
// which stops all ranks if it stops one. Every rank gets the same model, or else the same
// exception.
//
// Needs MPI: link MPI::MPI_CXX, or compile with mpicxx.

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "plumbline/mpi/fits.hpp"

namespace plumbline::mpi {

template <class Features, class Targets, class Weights>
auto fit_least_squares(MPI_Comm communicator, const Eigen::EigenBase<Features>& X,
                       const Eigen::DenseBase<Targets>& y, const Eigen::DenseBase<Weights>& weights,
                       const LeastSquaresOptions& options = {}) {
  return detail::mpi::together(communicator, [&](auto& ranks) {
    return detail::least_squares::to_fit<Targets::ColsAtCompileTime>(detail::mpi::fit_least_squares(
        ranks, X, y, detail::to_vector(weights, "weights"), options));
  });
}

template <class Features, class Targets>
auto fit_least_squares(MPI_Comm communicator, const Eigen::EigenBase<Features>& X,
                       const Eigen::DenseBase<Targets>& y,
                       const LeastSquaresOptions& options = {}) {
  return detail::mpi::together(communicator, [&](auto& ranks) {
    return detail::least_squares::to_fit<Targets::ColsAtCompileTime>(
        detail::mpi::fit_least_squares(ranks, X, y, std::nullopt, options));
  });
}

/// For any loss but the quantile's.
template <class Features, class Targets, class Weights>
std::vector<LinearFit> fit_linear_path(MPI_Comm communicator, const Eigen::EigenBase<Features>& X,
                                       const Eigen::DenseBase<Targets>& y,
                                       const Eigen::DenseBase<Weights>& weights,
                                       const std::vector<double>& lassos,
                                       const LinearOptions& options = {}) {
  return detail::mpi::together(communicator, [&](auto& ranks) {
    return detail::mpi::fit_linear_path(ranks, X, y, weights, lassos, options);
  });
}

template <class Features, class Targets>
std::vector<LinearFit> fit_linear_path(MPI_Comm communicator, const Eigen::EigenBase<Features>& X,
                                       const Eigen::DenseBase<Targets>& y,
                                       const std::vector<double>& lassos,
                                       const LinearOptions& options = {}) {
  return mpi::fit_linear_path(communicator, X, y, Eigen::VectorXd::Ones(X.rows()), lassos, options);
}

template <class Features, class Targets, class Weights>
LinearFit fit_linear(MPI_Comm communicator, const Eigen::EigenBase<Features>& X,
                     const Eigen::DenseBase<Targets>& y, const Eigen::DenseBase<Weights>& weights,
                     const LinearOptions& options = {}) {
  return mpi::fit_linear_path(communicator, X, y, weights, {options.lasso}, options).front();
}

template <class Features, class Targets>
LinearFit fit_linear(MPI_Comm communicator, const Eigen::EigenBase<Features>& X,
                     const Eigen::DenseBase<Targets>& y, const LinearOptions& options = {}) {
  return mpi::fit_linear(communicator, X, y, Eigen::VectorXd::Ones(X.rows()), options);
}

/// A rank need not have every class.
template <class Features, class Labels, class Weights>
LogisticFit fit_logistic(MPI_Comm communicator, const Eigen::EigenBase<Features>& X,
                         const Eigen::DenseBase<Labels>& labels,
                         const Eigen::DenseBase<Weights>& weights,
                         const LinearOptions& options = {}) {
  return detail::mpi::together(communicator, [&](auto& ranks) {
    return detail::mpi::fit_logistic(ranks, X, labels, weights, options);
  });
}

template <class Features, class Labels>
LogisticFit fit_logistic(MPI_Comm communicator, const Eigen::EigenBase<Features>& X,
                         const Eigen::DenseBase<Labels>& labels,
                         const LinearOptions& options = {}) {
  return mpi::fit_logistic(communicator, X, labels, Eigen::VectorXd::Ones(X.rows()), options);
}

}  // namespace plumbline::mpi
