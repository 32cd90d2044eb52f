#pragma once

namespace plumbline::detail {

/// `x` as rounded, hidden from the optimiser so that -ffast-math cannot regroup across it.
template <class Scalar>
Scalar as_rounded(Scalar x) noexcept {
#if defined(__GNUC__) && defined(__SSE2__)
  asm("" : "+x"(x));
#elif defined(__GNUC__) && defined(__aarch64__)
  asm("" : "+w"(x));
#elif defined(__GNUC__)
  asm("" : "+g"(x));
#endif
  return x;
}

/// high + low += term, by Kahan's summation: `low` keeps what `high` is too coarse to take.
template <class Scalar>
void add_compensated(Scalar& high, Scalar& low, Scalar term) noexcept {
  const Scalar before = high;
  const Scalar step = as_rounded(term + low);
  const Scalar after = as_rounded(before + step);
  high = after;
  low = step - as_rounded(after - before);
}

}  // namespace plumbline::detail
