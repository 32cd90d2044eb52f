#pragma once

#include <type_traits>
#include <utility>

namespace plumbline::detail {

template <class Signature>
class FunctionRef;

/// A callable, borrowed for the length of a call: no allocation, and the callee is compiled once.
template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <class F, class = std::enable_if_t<std::is_invocable_r_v<Result, const F&, Args...>>>
  FunctionRef(const F& function) noexcept  // NOLINT(google-explicit-constructor)
      : function_(&function), call_([](const void* erased, Args... args) -> Result {
          return (*static_cast<const F*>(erased))(std::forward<Args>(args)...);
        }) {}

  Result operator()(Args... args) const { return call_(function_, std::forward<Args>(args)...); }

 private:
  const void* function_;
  Result (*call_)(const void*, Args...);
};

}  // namespace plumbline::detail
