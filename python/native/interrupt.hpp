#pragma once

#include <atomic>
#include <csignal>
#include <optional>

#include "binding.hpp"
#include "plumbline/analysis/progress.hpp"

namespace binding {

/// Python acts on a signal only between its own steps. While one of these lives, Ctrl-C sets `flag`
/// instead. The signal is raised again at the end, for the handler that was there before.
class HeldInterrupt {
 public:
  static inline std::atomic<bool> flag = false;

  HeldInterrupt() {
    flag = false;
    sigaction(SIGINT, nullptr, &earlier_);
    if (earlier_.sa_handler == SIG_IGN) return;
    struct sigaction own {};
    own.sa_handler = [](int /*signal*/) { flag = true; };
    sigaction(SIGINT, &own, nullptr);
  }
  HeldInterrupt(const HeldInterrupt&) = delete;
  HeldInterrupt& operator=(const HeldInterrupt&) = delete;

  ~HeldInterrupt() {
    sigaction(SIGINT, &earlier_, nullptr);
    if (flag) std::raise(SIGINT);
  }

 private:
  struct sigaction earlier_ {};
};

using Cancel = const std::atomic<bool>*;

/// work(cancel), without the GIL. As in Python, only the main thread can be interrupted. If the
/// program's handler raises nothing, the work begins again: half a fit is never returned.
template <class Work>
auto interruptible(const Work& work) {
  const auto released = [&](Cancel cancel) {
    const nb::gil_scoped_release others_may_run;
    return work(cancel);
  };
  const nb::object main = nb::module_::import_("threading").attr("main_thread")();
  if (nb::cast<unsigned long>(main.attr("ident")) != PyThread_get_thread_ident()) {
    return released(nullptr);
  }
  for (;;) {
    std::optional<decltype(released(nullptr))> result;
    try {
      const HeldInterrupt held;
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      result.emplace(released(&HeldInterrupt::flag));
    } catch (const pl::Interrupted&) {  // This is how an analysis answers the flag.
    }
    if (!HeldInterrupt::flag) return std::move(*result);
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }
}

}  // namespace binding
