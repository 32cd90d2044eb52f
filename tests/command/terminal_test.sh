#!/usr/bin/env bash
# Progress on a terminal, and Ctrl-C.
source "$(dirname "$0")/common.sh"
command -v script >/dev/null || skip 'script is not installed'

# interrupt_at TEXT ARG...: runs the command on a terminal, and types Ctrl-C once it shows the text.
interrupt_at() {
  local status=0
  : >out
  {
    for ((tries = 0; tries < 1200; ++tries)); do
      if grep -qF -- "$1" out; then break; else sleep 0.05; fi
    done
    printf '\003'
  } | SHELL=$BASH script -qefc "exec $(printf '%q ' "$program" "${@:2}")" /dev/null >out || status=$?
  holds out "$1" interrupted
  ((status == 130)) || fail "the status is $status, not 130"
}

# Random labels and a huge C: this would train for minutes. It stops with a true report instead,
# and leaves the old model.
awk 'BEGIN { print "a,b,y"; for (i = 0; i < 3000; ++i) print rand() "," rand() "," (rand() < 0.5) }' >noise.csv
echo old >model.json
interrupt_at 'KKT residual' svm noise.csv -y y --kernel rbf --gamma 300 -C 1e8 -o model.json
holds out 's] training: step' 'stopped' 'relative gap' 'the model was not saved'
[[ $(<model.json) == old ]] || fail 'the model was replaced'

interrupt_at 's] training' svm noise.csv -y y --kernel rbf --gamma 300 -C 1e6,1e7,1e8 --plot grid.svg
holds out 'stopped'
[[ ! -e grid.svg ]] || fail 'an interrupted search was drawn'
interrupt_at 's] fitting' fit noise.csv -y y --loss logistic --lasso cv --folds 1000 -o model.json
holds out 'Cross-validation' 'stopped' 'the model was not saved'

# Differences along a chain: conjugate gradients would take a step for each of its links.
awk 'BEGIN { for (i = 1; i <= 200000; ++i) print rand(), i ":1", i + 1 ":-1" }' >chain.svm
interrupt_at 's] fitting' fit chain.svm --no-intercept -o model.json
holds out 'Least squares: 200000 rows' 'stopped' 'the model was not saved'

mkfifo endless
{ echo x,y && yes $'1,2\n3,5'; } >endless &
interrupt_at 's] reading: ' fit endless -y y --stream

# Without a terminal there is no progress.
{ cat clean.csv && sleep 0.7; } | exits 0 fit -y y -x size
[[ ! -s err ]] || fail 'it wrote to standard error'
