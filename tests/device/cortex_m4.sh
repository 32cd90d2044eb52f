#!/usr/bin/env bash
# cortex_m4.sh OUTPUT_DIR: builds the tracker for a Cortex-M4, prints what it needs, and runs it.
set -euo pipefail
here=$(dirname "$0")
mkdir -p "$1"

link() {
  arm-none-eabi-g++ -std=c++20 -Os -DNDEBUG -mcpu=cortex-m4 -mthumb -mfloat-abi=hard \
    -mfpu=fpv4-sp-d16 -fno-exceptions -fno-rtti -ffunction-sections -fdata-sections \
    -Wall -Wextra -Wconversion -Werror -Wno-psabi -I"$here/../../include" \
    -isystem "${EIGEN_INCLUDE_DIR:-/usr/include/eigen3}" \
    --specs=nano.specs -nostartfiles -T "$here/board.ld" \
    -Wl,--gc-sections,--no-warn-rwx-segments "$@"
}

# The tracker alone, with all it draws from the C library. No system calls are supplied, so a use
# of the heap or of a stream would not link.
link "$here/tracker.cpp" -Wl,-e,tracker_start,-u,tracker_update,-u,tracker_predict -o "$1/tracker.elf"
arm-none-eabi-size "$1/tracker.elf" |
  awk 'NR == 2 { print "flash  ", $1 + $2, "bytes"; print "RAM    ", $2 + $3, "bytes" }'

link "$here"/{tracker,scenario,board}.cpp -Wl,-e,on_reset -o "$1/board.elf"
timeout 60 qemu-system-arm -machine mps2-an386 -display none -nic none -semihosting \
  -kernel "$1/board.elf" 2>&1 | grep -v 'has no peer'
