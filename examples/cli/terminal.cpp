#include "terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <iostream>
#include <string_view>
#include <utility>

#include "arguments.hpp"
#include "shared/text.hpp"

namespace cli {
namespace {

std::atomic<bool> interrupt_is_deferred = false;
std::atomic<bool> interrupt_is_requested = false;

void on_interrupt(int /*signal*/) {
  if (!interrupt_is_requested.exchange(true) && interrupt_is_deferred) return;
  constexpr std::string_view message = "\nplumbline: interrupted\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
  _exit(static_cast<int>(Exit::interrupted));
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80U;
}

}  // namespace

Terminal::Terminal() {
  if (isatty(STDERR_FILENO) != 0) thread_ = std::thread([this] { redraw_until_closed(); });
}

Terminal::~Terminal() {
  {
    const std::lock_guard lock(mutex_);
    wipe();
    is_closed_ = true;
  }
  closing_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Terminal::note(const std::string& message) {
  const std::lock_guard lock(mutex_);
  wipe();
  std::cerr << "plumbline: " + message + '\n';
}

void Terminal::show(std::string activity) {
  const std::lock_guard lock(mutex_);
  activity_ = std::move(activity);
  if (activity_.empty()) wipe();
}

void Terminal::redraw_until_closed() {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  for (auto pause = 500ms; !closing_.wait_for(lock, pause, [&] { return is_closed_; });) {
    pause = 100ms;
    if (activity_.empty()) continue;
    const std::string line =
        text('[', (std::chrono::steady_clock::now() - start) / 1s, " s] ", activity_);
    // Past the cerr stream, which would flush cout from this thread.
    const std::string drawn = '\r' + line.substr(0, terminal_width() - 1) + "\033[K";
    is_drawn_ |= write(STDERR_FILENO, drawn.data(), drawn.size()) > 0;
  }
}

void Terminal::wipe() {
  if (std::exchange(is_drawn_, false)) std::cerr << "\r\033[K";
}

void handle_interrupts() { std::signal(SIGINT, on_interrupt); }

DeferredInterrupt::DeferredInterrupt() { interrupt_is_deferred = true; }

DeferredInterrupt::~DeferredInterrupt() { interrupt_is_deferred = false; }

const std::atomic<bool>& DeferredInterrupt::requested() { return interrupt_is_requested; }

}  // namespace cli
