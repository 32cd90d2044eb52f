#pragma once

#include "plumbline/core/input.hpp"
#include "plumbline/least_squares/fit.hpp"
#include "plumbline/least_squares/gram.hpp"

namespace plumbline::detail::least_squares {

PLUMBLINE_ENTRY LinearSolution fit_least_squares(const Input& X, const Input& y,
                                                 const Eigen::VectorXd* weights,
                                                 const LeastSquaresOptions& options) {
  const Reduction local;
  return fit_rows(Observations(X.view(), y.dense(), weights, local), X.from_float(), options);
}

/// A small fit comes straight here, since planning and repacking it would add half to its time.
PLUMBLINE_ENTRY LeastSquaresFit<1> fit_one_output(const Input& X, const Input& y,
                                                  const Eigen::VectorXd* weights,
                                                  const LeastSquaresOptions& options) {
  const Reduction local;
  const Observations rows(X.view(), y.dense(), weights, local);
  const LeastSquaresRun run(options);
  if (is_small(Shape::of(rows), options)) {
    const Stopwatch clock;
    check_options(options);
    SmallAnswer answer;
    if (LeastSquaresReport report; fit_small(run.executor().isa, rows, options, answer, report)) {
      LinearModel model(Trusted{}, tabulate(rows.features(), [&](Index j) { return answer.b[j]; }),
                        answer.b[rows.features()]);
      advise(options, report);
      report.seconds.total = clock.seconds();
      return {std::move(model), std::move(report)};
    }
  }
  return to_fit<1>(fit_rows(run, rows, X.from_float(), options));
}

PLUMBLINE_ENTRY DenseMatrix gram(const Input& X, const Eigen::VectorXd* weights,
                                 const GramOptions& options) {
  return symmetric_gram(X.view(), weights, options);
}

}  // namespace plumbline::detail::least_squares
