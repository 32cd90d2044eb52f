#pragma once

#include <utility>

namespace plumbline::detail {

template <class Signature>
class FunctionRef;

/// A callable, borrowed for the length of a call: no allocation, and the callee is compiled once.
template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <class F, class = decltype(std::declval<const F&>()(std::declval<Args>()...))>
  FunctionRef(const F& function) noexcept  // NOLINT(google-explicit-constructor)
      : function_(&function), call_(call<F>) {}

  Result operator()(Args... args) const { return call_(function_, std::forward<Args>(args)...); }

 private:
  template <class F>
  static Result call(const void* function, Args... args) {
    return (*static_cast<const F*>(function))(std::forward<Args>(args)...);
  }

  const void* function_;
  Result (*call_)(const void*, Args...);
};

}  // namespace plumbline::detail
