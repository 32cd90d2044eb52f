// Standard error and Ctrl-C.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace cli {

/// Writes notes, and on a terminal keeps a line of progress below them once work has gone on for
/// half a second. A thread redraws it, so that it ticks during work that reports nothing.
class Terminal {
 public:
  Terminal();
  ~Terminal();

  void note(const std::string& message);

  bool shows_progress() const { return thread_.joinable(); }

  /// Empty wipes the line, which must be done before writing to standard output.
  void show(std::string activity);

 private:
  void redraw_until_closed();
  void wipe();

  std::mutex mutex_;
  std::condition_variable closing_;
  std::string activity_;
  bool is_drawn_ = false;
  bool is_closed_ = false;
  std::thread thread_;
};

/// From now on Ctrl-C ends the program with `Exit::interrupted`.
void handle_interrupts();

/// While one lives, a first Ctrl-C only sets `requested`.
class DeferredInterrupt {
 public:
  DeferredInterrupt();
  DeferredInterrupt(const DeferredInterrupt&) = delete;
  DeferredInterrupt& operator=(const DeferredInterrupt&) = delete;
  ~DeferredInterrupt();

  /// The cancel flag for a fit.
  static const std::atomic<bool>& requested();
};

/// fit(), which on a first Ctrl-C is to stop and say how far it got.
template <class F>
auto until_interrupted(const F& fit) {
  const DeferredInterrupt stop_with_a_report;
  return fit();
}

}  // namespace cli
