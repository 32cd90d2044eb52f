#!/usr/bin/env bash
# CPU seconds to compile a file with one call: the best of several alternating runs.
set -euo pipefail
include=$(realpath "$(dirname "$0")/../include")
eigen=${EIGEN_INCLUDE_DIR:-/usr/include/eigen3}
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

one_call() {
  printf '#include <%s>\nauto f(const Eigen::MatrixXd& X, const Eigen::VectorXd& y) { return %s; }\n' \
    "$2" "$3" >"$work/$1.cpp"
}
one_call eigen_qr Eigen/Dense 'Eigen::VectorXd(X.colPivHouseholderQr().solve(y))'
one_call least_squares plumbline/least_squares.hpp 'plumbline::fit_least_squares(X, y)'
one_call svc plumbline/svm.hpp 'plumbline::fit_svc(X, y)'

TIMEFORMAT='%U %S'
for _ in $(seq "${1:-5}"); do
  for name in eigen_qr least_squares svc; do
    printf '%s ' $name
    { time "${CXX:-g++}" -std=c++17 -O2 -fopenmp -I"$include" -I"$eigen" -c "$work/$name.cpp" -o "$work/out.o"; } 2>&1
  done
done | LC_ALL=C awk '
  !($1 in best) || $2 + $3 < best[$1] { best[$1] = $2 + $3 }
  END { for (name in best) printf "%-14s %5.1f s  %.2f\n", name, best[name], best[name] / best["eigen_qr"] }' | sort
