#!/usr/bin/env bash
# check.sh BUILD_DIR: installs the Python package in each way of docs/guide/python.md, from outside
# the checkout, and tests and lints it. BUILD_DIR has the command and `serve`.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
build=$(realpath "$1")
tools=$build/python
[[ -d $tools ]] || micromamba create -qy -p "$tools" -f "$root/python/environment.yml"
python=$tools/bin/python
export PYTHONDONTWRITEBYTECODE=1 PLUMBLINE_BUILD_DIR=$build

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
offline=(--quiet --no-index --no-deps --root-user-action=ignore)
with_these_tools=(--no-build-isolation --check-build-dependencies)

echo "== From a source package, through a wheel"
"$python" -m build --quiet --no-isolation --sdist --outdir . "$root/python"
tar -xzf plumbline-*.tar.gz
"$python" -m build --quiet --no-isolation --wheel --outdir . plumbline-*/ \
  -Cbuild-dir="$scratch/objects" -Ccmake.define.PLUMBLINE_WERROR=ON
"$python" -m pip install "${offline[@]}" --target from_wheel plumbline-*.whl
PYTHONPATH=$scratch/from_wheel "$python" -m pytest -q -p no:cacheprovider "$root/python/tests"

echo "== From git, unoptimised"
git init -q origin
git -C "$root" ls-files -z | tar -C "$root" --null -T - -c | tar -C origin -x
git -C origin add .
git -C origin -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm test
"$python" -m pip install "${offline[@]}" "${with_these_tools[@]}" --target from_git \
  -Ccmake.build-type=None "git+file://$scratch/origin#subdirectory=python"
PYTHONPATH=$scratch/from_git "$python" -m pytest -q -p no:cacheprovider "$root/python/tests/test_manual.py"

echo "== Lint"
"$tools/bin/ruff" check --no-cache "$root/python"
"$tools/bin/ruff" format --no-cache --check "$root/python"
cp -R from_wheel/plumbline "$root/python/race.py" .  # With the stub that the build wrote.
"$tools/bin/mypy" --config-file "$root/python/pyproject.toml" plumbline race.py
clang-tidy --quiet --config-file="$root/.clang-tidy" --header-filter="plumbline-[^/]*/native/" -p objects \
  objects/CMakeFiles/_core.dir/Unity/*.cxx --checks=-bugprone-suspicious-include
