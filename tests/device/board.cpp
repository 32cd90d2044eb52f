// Start-up code for QEMU's Cortex-M4 board. It runs the scenario on a painted stack, and reports
// through semihosting how deep the paint was disturbed.
#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>

#include "tracker.hpp"

using Handler = void (*)();

extern "C" {
extern std::uint32_t stack_top[];  // These come from board.ld.
extern const Handler constructors_begin[];
extern const Handler constructors_end[];
void on_reset();
}

namespace {

void semihost(int operation, const void* argument) {
  asm volatile("mov r0, %0; mov r1, %1; bkpt 0xab" ::"r"(operation), "r"(argument)
               : "r0", "r1", "memory");
}

void print(const char* text) { semihost(0x04, text); }

void exit_with(int code) {
  const std::array<int, 2> application_exit{0x20026, code};
  semihost(0x20, application_exit.data());
}

void on_fault() { exit_with(2); }

[[gnu::noinline]] void run() {
  std::for_each(constructors_begin, constructors_end, [](Handler construct) { construct(); });

  constexpr std::uint32_t paint = 0xdeadbeef;
  std::uint32_t* top = nullptr;
  asm volatile("mov %0, sp" : "=r"(top));
  volatile std::uint32_t* deepest = top - 4096;
  for (volatile std::uint32_t* word = deepest; word < top; ++word) *word = paint;
  const bool works = tracker_works();
  while (*deepest == paint) ++deepest;

  std::array<char, 12> digits{};
  std::to_chars(digits.data(), &digits.back(), 4 * (top - deepest));
  print("stack   ");
  print(digits.data());
  print(works ? " bytes\nThe scenario passed.\n" : " bytes\nThe scenario FAILED.\n");
  exit_with(works ? 0 : 1);
}

[[gnu::section(".vectors"), gnu::used]] const struct {
  const void* initial_stack = stack_top;
  std::array<Handler, 3> handlers{on_reset, on_fault, on_fault};
} vectors;

}  // namespace

void on_reset() {
  *reinterpret_cast<volatile std::uint32_t*>(0xe000ed88) = 0xfU << 20U;  // Turns the FPU on.
  asm volatile("dsb; isb" ::: "memory");
  run();
}
