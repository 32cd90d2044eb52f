#!/usr/bin/env bash
# check.sh OUTPUT_DIR SETTING...: builds tests as one file under all those settings, and runs them.
set -euo pipefail
cd "$(dirname "$0")/.."

usage() {
  cat <<'END'
./run check SETTING...   one build with all of these settings; see docs/design/checks.md
  sanitizers    every test and the command under AddressSanitizer and UBSan
  threads       concurrent and threaded fits under ThreadSanitizer
  clang         clang++ in place of g++
  aarch64       cross-compiled, and run by qemu
  eigen5        Eigen 5 and Catch2 3, from conda-forge
  fast-math     -ffast-math
  native        -march=native
  no-openmp     without OpenMP
  scalar        without vector types, as on compilers that have none
./run check all          each of them, in a few combinations

TESTS is a regular expression for the files of tests/ to build, in place of the usual ones.
END
}

mkdir -p "$1"
base=$(realpath "$1")
shift
case ${1:-help} in
  help) usage && exit ;;
  all)
    for settings in sanitizers threads "clang native" "eigen5 no-openmp scalar" "fast-math native" aarch64; do
      # shellcheck disable=SC2086
      tests/check.sh "$base" $settings
    done
    exit
    ;;
esac

out=$base/$(IFS=+ && echo "$*")
compiler=g++
flags=(-O2)
openmp=-fopenmp
eigen=${EIGEN_INCLUDE_DIR:-/usr/include/eigen3}
catch=(-lCatch2WithMain)
emulator=()
compiled=false
# These reach every solver, and every instruction set that the processor has.
tests='core/|linalg/|properties/|least_squares/(accuracy|small)|streaming/against'
tests+='|linear/(optimality|hard)|svm/(.*/)?(bad|cases|kernels|elementwise|pair)'

use_clang() {
  ./run install clang libclang-rt-dev libomp-dev
  compiler=clang++
}

for setting in "$@"; do
  case $setting in
    sanitizers)
      use_clang
      flags+=(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
      flags+=(-fsanitize-ignorelist=tests/support/unchecked.txt)
      flags+=(-DPLUMBLINE_COMPILED)  # So that the tests and the command share one build of it.
      compiled=true
      tests=.
      export LSAN_OPTIONS=suppressions=$PWD/tests/support/leaks.txt
      ;;
    threads)
      use_clang
      flags+=(-O1 -fsanitize=thread -gline-tables-only)
      tests='core/|properties/'
      catch+=(-Wl,--allow-multiple-definition)  # Its operator new stands in for the tests' own.
      export TSAN_OPTIONS=halt_on_error=1
      ;;
    clang) use_clang ;;
    aarch64)
      ./run install g++-aarch64-linux-gnu qemu-user
      compiler=aarch64-linux-gnu-g++
      flags+=(-Wno-psabi)
      catch=(-O0 -w -DCATCH_CONFIG_MAIN -x c++ /usr/include/catch2/catch.hpp)
      emulator=(qemu-aarch64 -L /usr/aarch64-linux-gnu)
      ;;
    eigen5)
      prefix=$base/conda
      [[ -d $prefix ]] || micromamba create -qy -p "$prefix" -c conda-forge 'eigen=5' 'catch2=3'
      eigen=$prefix/include/eigen3
      flags+=(-isystem "$prefix/include")
      catch=(-L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -lCatch2Main -lCatch2)
      ;;
    fast-math) flags+=(-ffast-math) ;;
    native) flags+=(-march=native) ;;
    no-openmp) openmp=-fno-openmp ;;
    scalar) flags+=(-DPLUMBLINE_VECTORS=0) ;;
    *) usage >&2 && exit 2 ;;
  esac
done

mkdir -p "$out"
as_one_file() { printf '#include "%s"\n' "${@:2}" >"$out/$1.cpp"; }
build() { "$compiler" "${flags[@]}" "$openmp" -pthread "$@"; }
compile() {
  build -std=c++20 -I. -Iinclude -Itests -isystem "$eigen" \
    -DPLUMBLINE_DATA_DIR="\"${PLUMBLINE_DATA_DIR:-}\"" "${@:2}" -c "$out/$1.cpp" -o "$out/$1.o"
}

sources=(tests/support/{allocations,expected}.cpp)
for source in $(cd tests && find -- * -name '*_test.cpp' | sort); do
  if [[ $source == support/* || ! -f tests/${source%%/*}/CMakeLists.txt ]]; then
    [[ ! $source =~ ^(${TESTS:-$tests}) ]] || sources+=("tests/$source")
  fi
done
as_one_file tests "${sources[@]}"
if [[ -f /usr/include/libsvm/svm.h && ${#emulator[@]} == 0 ]]; then
  flags+=(-DPLUMBLINE_HAVE_LIBSVM)
  catch+=(-lsvm)
fi
if [[ ${sources[*]} == *table/csv_test* ]]; then catch+=(-lcsv -lutf8proc); fi

echo "== $*: $compiler ${flags[*]} $openmp"
export OMP_WAIT_POLICY=passive
library=()
if $compiled; then
  as_one_file library src/*.cpp
  compile library
  library=("$out/library.o")
fi
compile tests
build "$out/tests.o" "${library[@]}" "${catch[@]}" -o "$out/tests" \
  -Wl,--wrap={malloc,calloc,realloc,aligned_alloc,posix_memalign,free}
"${emulator[@]}" "$out/tests" '~[large]'

if $compiled && [[ command/ =~ ^(${TESTS:-$tests}) ]]; then
  mapfile -t sources < <(find examples/cli -name '*.cpp' | sort)
  as_one_file command "${sources[@]}"
  version=$(sed -n 's/^project(plumbline VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)
  compile command -O0 -Iexamples/cli -DPLUMBLINE_COMMAND_VERSION="\"$version\""
  build "$out/command.o" "${library[@]}" -lcsv -lutf8proc -o "$out/plumbline"
  for script in tests/command/*_test.sh; do
    [[ $script != */memory_test.sh ]] || continue  # The sanitizer's own memory would be counted.
    [[ $script != */tutorial_test.sh ]] || continue  # It needs a program of the CMake build.
    echo "$script"
    PLUMBLINE_SANITIZED=1 "$script" "$out/plumbline" "${PLUMBLINE_DATA_DIR:-}" || (($? == 77))
  done
fi
