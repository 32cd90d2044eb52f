#!/usr/bin/env bash
# Runs the commands of docs/guide/tutorial.md and then its program, which must print what it shows.
source "$(dirname "$0")/common.sh"
served=${PLUMBLINE_TUTORIAL_PROGRAM:?}

blocks() { awk -v open='```'"$1" '$0 == "```" { is_in = 0 } is_in; $0 == open { is_in = 1 }' "$root/docs/guide/tutorial.md"; }
plumbline() { "$program" "$@"; }
ln -s "$samples" samples
blocks sh >commands.sh
# shellcheck source=/dev/null
source commands.sh >out 2>err
"$served" >>out
holds path.svg 'Path of the coefficients'

# A figure that the page cuts short with ... is the start of the real one.
blocks text | grep -v '^ *\.\.\.$' | while IFS= read -r line; do
  pattern=$(sed 's/[][^$*\\]/\\&/g; s/\.\.\./.*/g' <<<"$line")
  grep -qx -- "$pattern" out || fail "the tutorial shows: $line"
done
