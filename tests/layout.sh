#!/usr/bin/env bash
# The rules of docs/design/architecture.md that a script can check. Prints each breach.
set -euo pipefail
cd "$(dirname "$0")/../include/plumbline"

# A file includes only from its own place and from earlier ones. A place is a header, or the files
# that lie directly in a folder.
order='
  simd/baseline.hpp  core
  simd
  linalg  linalg/dense  linalg/sparse  linalg/factor
  data
  model  absorb/effects.hpp  selection
  io/number.hpp  table  table.hpp
  normal
  svm/kernel  svm/model  svm_model.hpp  svm/dual  svm/smo  svm/linear  svm/train  svm.hpp
  least_squares  least_squares.hpp
  linear/model  linear/problem  linear/newton  linear/quantile  linear/fit  linear.hpp
  streaming/sums  streaming/fixed  streaming/recursive  rls.hpp  streaming.hpp
  analysis  diagnostics  diagnostics.hpp  absorb  inference  inference.hpp
  predict.hpp  table_model.hpp
  io  io/libsvm  io/libsvm.hpp  io/json  io/json.hpp  io/reports.hpp
  io/csv  io/csv.hpp
  mpi  mpi.hpp
  plumbline.hpp'

mapfile -t headers < <(find . -name '*.hpp' | cut -c3- | sort)
awk -v order="${order//$'\n'/ }" '
  function place(path) {
    if (!(path in rank)) sub(/\/[^\/]*$/, "", path)
    return path
  }
  function breach(rule) {
    print "include/plumbline/" FILENAME ":" FNR ": " rule
    failed = 1
  }
  BEGIN { for (k = split(order, places); k > 0; --k) rank[places[k]] = k }
  FILENAME ~ /^\.\.\// {
    if (split($0, quoted, /"(plumbline\/)?/) > 1) compiled[quoted[2]] = 1
    next
  }
  FNR == 1 {
    here = place(FILENAME)
    if (!(here in rank)) breach(here " has no place in the order of tests/layout.sh")
    if (FILENAME ~ /entry\.hpp$/ && !(FILENAME in compiled)) breach("no file of src/ includes it")
  }
  { sub(/\/\/.*/, "") }
  /^# *include ["<]plumbline\// && here in rank {
    split($0, quoted, /["<>](plumbline\/)?/)
    there = place(quoted[2])
    if (there in rank && rank[there] > rank[here]) breach(quoted[2] " comes after " here)
  }
  here !~ /^simd/ && /_mm[0-9]*_|__m(128|256|512)|__(AVX|SSE|FMA|ARM|x86|aarch)|intrin\.h|arm_neon|Isa::(avx|neon)|Avx(2|512)|Neon|target\("/ {
    breach("only simd/ names an instruction set")
  }
  /Eigen::(Matrix|Array)XX?[dfi]/ && !/Eigen::ArrayX[dfi]/ {
    breach("write DenseMatrix, or give a storage order: a program may change the default one")
  }
  END { exit failed }' ../../src/*.cpp "${headers[@]}"
