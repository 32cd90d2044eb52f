#!/usr/bin/env bash
# fuzz.sh BUILD_DIR SECONDS: fuzzes each reader for that long. The corpus grows in BUILD_DIR from
# run to run, and an input that finds a fault is left there.
set -euo pipefail
build=$1 seconds=$2

cmake -S . -B "$build" --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++ -DPLUMBLINE_FUZZ=ON \
  -DCMAKE_CXX_FLAGS="-O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all" >/dev/null
cmake --build "$build" --target fuzz_readers

mkdir -p "$build"/{json,libsvm_model,libsvm_data,table,formula}
cp tests/io/version1/*.json "$build/json"
data=$build/libsvm_data/seed
printf '%s\n' '5 1:1' '2 1:2.5 3:-1' '9 2:6e-1' '5 1:-1 2:2' '2 3:1' '9' >"$data"
for type in 0 1 2 3 4; do
  svm-train -q -s $type -t $((type % 4)) -b $((type != 2)) "$data" "$build/libsvm_model/seed$type"
done
printf '%s\n' '1 0:1 1:2 2:1' '2 0:2 1:1 2:3' >"$build/kernel"
svm-train -q -t 4 "$build/kernel" "$build/libsvm_model/precomputed"

# The first byte of a table holds its flags.
printf '%s\n' '#a,b,y' 'red,1.5,2' '"dark, blue",-200,3' 'red,,4' 'green,1e3,5' >"$build/table/commas"
printf '%s\r\n' 'oTitle' '' 'a;"b";w;y' 'x;1.234,5;2;yes' 'z;(3);1;no' ';;;' >"$build/table/semicolons"
printf '%s\n' $'\x10''1 2 3' '4  5 6' >"$build/table/spaces"
{ printf @ && cat "$data"; } >"$build/table/libsvm"

printf %s 'log(y) ~ a * b + I(-x^2 / 3 > 1) + offset(sqrt(z)) - 1 | k + a:b' >"$build/formula/effects"
printf %s 'b ~ (. - z)^2 + poly(`x`, degree = 2, raw = TRUE) / C(k) + poly(z, 3)' >"$build/formula/powers"

for reader in json libsvm_model libsvm_data table formula; do
  echo "Fuzzing $reader for $seconds s; the log is $build/$reader.log"
  FUZZ_READER=$reader "$build/tests/fuzz/fuzz_readers" "$build/$reader" -max_total_time="$seconds" \
    -max_len=4096 -timeout=10 -rss_limit_mb=1000 -artifact_prefix="$build/$reader-" \
    2>"$build/$reader.log" || { tail -n 60 "$build/$reader.log" && exit 1; }
  tail -n 1 "$build/$reader.log"
done
