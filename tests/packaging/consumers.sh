#!/usr/bin/env bash
# consumers.sh TOOLS_DIR [NAME...]: builds and runs a user's program with other toolchains and
# package managers. What comes from conda-forge is kept in TOOLS_DIR.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=${here%/tests/packaging}
mkdir -p "$1"
tools=$(realpath "$1")
shift
(($#)) || set -- libc++ newest windows stock-mingw conan vcpkg
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# from_conda FOLDER PACKAGE...
from_conda() { [[ -d $tools/$1 ]] || micromamba create -qy -p "$tools/$1" -c conda-forge "${@:2}"; }

# compile COMPILER INCLUDE_DIR FLAG...: only Eigen and nlohmann/json are taken from that folder.
compile() {
  mkdir -p libraries
  ln -sf "$2"/eigen3/{Eigen,unsupported} "$2/nlohmann" libraries
  "$1" --version | sed -n 1p
  "$1" -std=c++17 -fopenmp -Wall -Wextra -Wpedantic -Wconversion -Werror -I "$root/include" \
    -isystem libraries "${@:3}" "$here/every_fit.cpp" -o every_fit.exe
}

# on_each_isa [EMULATOR]
on_each_isa() { for isa in portable avx2 avx512; do PLUMBLINE_ISA=$isa "$@" ./every_fit.exe; done; }

with_libc++() {
  "$root/run" install clang libc++-dev libc++abi-dev libomp-dev
  compile clang++ /usr/include -stdlib=libc++
  on_each_isa
}

with_newest() {
  from_conda newest gxx 'eigen>=5' nlohmann_json
  compile "$tools/newest/bin/g++" "$tools/newest/include"
  on_each_isa
}

# under_wine COMPILER FLAG...
under_wine() {
  "$root/run" install wine wine64
  compile "$1" /usr/include -static -Wa,-mbig-obj "${@:2}"
  # Wine would otherwise offer to download Mono and Gecko, and wait in a debugger after a crash.
  export WINEPREFIX=$PWD/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winedbg.exe=d' LC_ALL=C.UTF-8
  on_each_isa wine
  wineserver --wait
}

with_windows() {
  "$root/run" install g++-mingw-w64-x86-64-posix
  under_wine x86_64-w64-mingw32-g++-posix -O2
}

# On Windows g++ may put a vector on the stack unaligned, and then move it as if it were aligned.
# Debian and conda-forge patch that away, but conda-forge's patch can be switched off.
with_stock-mingw() {
  from_conda mingw gxx_impl_win-64
  for level in -O0 -O2; do
    under_wine "$tools/mingw/bin/x86_64-w64-mingw32-g++" -malign-vector-insn "$level"
  done
}

with_conan() {
  from_conda conan conan
  export CONAN_HOME=$PWD/home
  local conan=$tools/conan/bin/conan
  "$conan" profile detect -verror >/dev/null
  "$conan" create --no-remote -verror "$here/eigen_stand_in"
  "$conan" create --no-remote -vwarning "$root/packaging/conan" -s build_type=Debug \
    -c tools.cmake.cmake_layout:test_folder="$PWD/build" -c tools.build:jobs=1 \
    -c 'tools.build:cxxflags=["-g0"]'
}

with_vcpkg() {
  "$root/run" install curl zip unzip pkgconf
  from_conda vcpkg vcpkg
  export VCPKG_ROOT=$tools/vcpkg/share/vcpkg VCPKG_DISABLE_METRICS=1 VCPKG_FORCE_SYSTEM_BINARIES=1
  "$tools/vcpkg/bin/vcpkg" install plumbline --overlay-ports="$root/packaging/vcpkg" \
    --overlay-ports="$here/eigen_stand_in" --no-downloads --binarysource=clear --enforce-port-checks \
    --x-install-root=installed --x-buildtrees-root=trees --x-packages-root=packages --downloads-root=downloads
  # The port states the version a second time.
  PKG_CONFIG_PATH=$(echo installed/*/share/pkgconfig) pkg-config --print-errors \
    "plumbline = $(jq -r .version "$root/packaging/vcpkg/plumbline/vcpkg.json")"
  cmake -S "$root/packaging/conan/test_package" -B build -DVCPKG_INSTALLED_DIR="$PWD/installed" \
    --toolchain "$VCPKG_ROOT/scripts/buildsystems/vcpkg.cmake"
  cmake --build build
  ctest --test-dir build --no-tests=error
}

for name in "$@"; do
  if ! declare -F "with_$name" >/dev/null; then
    echo "There is no consumer called '$name': choose libc++, newest, windows, stock-mingw, conan or vcpkg." >&2
    exit 2
  fi
  echo "== $name"
  mkdir "$scratch/$name"
  (cd "$scratch/$name" && "with_$name")
done
