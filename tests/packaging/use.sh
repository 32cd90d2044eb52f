#!/usr/bin/env bash
# use.sh WAY: uses the library in one of the ways of docs/guide/installing.md, from a folder outside the
# checkout. CXX is the compiler, and INCLUDES lists the folders of other libraries' headers.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=${here%/tests/packaging}
scratch=$(mktemp -d "${TMPDIR:-/tmp}/plumbline user.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
  echo "$*" >&2
  exit 1
}

configure_library() { cmake -S "$root" -B library -DPLUMBLINE_DEVELOP=OFF; }

unpack_archive() {
  configure_library
  (cd library && cpack)
  tar -xzf library/plumbline-*.tar.gz
  rm -r library
}

# make_repository FOLDER BRANCH FILE...
make_repository() {
  git init -q -b "$2" "$1"
  cp -R "${@:3}" "$1"
  git -C "$1" add .
  git -C "$1" -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm test
}

# build_user WAY LOCATION [CMAKE_FLAG...]
build_user() {
  cp -R "$here/user" .
  cp "$here/both_solvers.cpp" user
  cmake -S user -B build -DWAY="$1" -DLOCATION="$2" -DWITH_CSV="${WITH_CSV:-}" "${@:3}"
  cmake --build build
  build/user

  [[ -z $(find build -path '*plumbline_compiled*' -name '*.o') ]] || fail "The library compiles something."
  local commands flags
  commands=$(grep '"command"' build/compile_commands.json)
  flags=$(grep -oE ' -[^ ]+' <<<"$commands" | grep -vE '^ -(I.*|isystem|o|c|std=c\+\+17)$' | xargs || true)
  [[ $flags == "$(<build/expected_flags)" ]] || fail "The flags are not just OpenMP's: $flags"
  cmake --install build --prefix leaked
  [[ ! -e leaked ]] || fail "The library installs itself with its user."
}

build_compiled_user() {
  cmake --build build --target compiled_user
  build/compiled_user
}

compile() {
  local folder folders flags=()
  IFS=: read -ra folders <<<"$INCLUDES"
  for folder in "${folders[@]}"; do
    [[ $folder == /usr/include ]] || flags+=(-isystem "$folder")
  done
  "$CXX" -std=c++17 -Wall -Wextra -Wpedantic -Werror -DOMPI_SKIP_MPICXX -I "$root/include" "${flags[@]}" "$@"
}

# What users include. The rest of include/ is reached through these.
public=(diagnostics inference least_squares linear predict rls streaming svm table table_model
  io/libsvm io/json ${WITH_CSV:+io/csv} ${WITH_MPI:+mpi})

case $1 in
  install)
    configure_library
    cmake --install library --prefix prefix >/dev/null
    diff -r "$root/include" prefix/include
    build_user package "$scratch/prefix"
    build_compiled_user
    [[ -z ${WITH_CSV:-} ]] || { cmake --build build --target csv_user && build/csv_user; }
    ! cmake --build build --target mismatched_user >log 2>&1 || fail "Mismatched flags link."
    grep -q compile_with_the_same_flags log || fail "$(<log)"
    ;;
  archive)
    unpack_archive
    build_user package "$scratch"/plumbline-*
    ;;
  pkg-config)
    unpack_archive
    mv plumbline-* moved
    flags=$(PKG_CONFIG_PATH=moved/share/pkgconfig:${PKG_CONFIG_PATH:-} pkg-config --cflags --libs 'plumbline >= 0.1')
    # shellcheck disable=SC2086
    "$CXX" -std=c++17 "$here/user/line.cpp" $flags -o line
    ./line
    ;;
  fetch)
    make_repository origin main "$root"/{CMakeLists.txt,cmake,include,src}
    build_user fetch "file://$scratch/origin"
    build_compiled_user
    ;;
  fetch-eigen)
    # A mirror made of the headers at hand. Git may reach nothing else.
    make_repository eigen.git 3.4.0 "${INCLUDES%%:*}/Eigen"
    export GIT_ALLOW_PROTOCOL=file GIT_CONFIG_COUNT=1
    export GIT_CONFIG_KEY_0="url.file://$scratch/.insteadOf" GIT_CONFIG_VALUE_0=https://gitlab.com/libeigen/
    build_user subdirectory "$root" -DCMAKE_DISABLE_FIND_PACKAGE_Eigen3=ON
    grep -q _deps/eigen-src build/compile_commands.json || fail "Another Eigen was used."
    ;;
  subdirectory) build_user subdirectory "$root" ;;
  headers)
    for header in "${public[@]}"; do
      compile -fsyntax-only -x c++ - <<<"#include <plumbline/$header.hpp>"
    done
    ;;
  include)
    # The same object twice stands for two files of one program: a definition that is not inline
    # fails to link.
    printf '#include <plumbline/%s.hpp>\n' "${public[@]}" >second.cpp
    compile -c second.cpp
    compile -r -nostdlib second.o second.o -o twice.o
    compile "$here/both_solvers.cpp" -o both_solvers
    ./both_solvers
    ;;
  *) fail "There is no way called '$1'." ;;
esac
