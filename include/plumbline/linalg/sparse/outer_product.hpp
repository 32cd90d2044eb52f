#pragma once

#include "plumbline/core/view.hpp"
#include "plumbline/linalg/dense/panel.hpp"
#include "plumbline/simd/vec.hpp"

namespace plumbline::detail {

/// The products of entries first .. first + Count - 1 of the compressed row root x: with those from
/// there on, into G, and with step i of the panel, into `cross`.
template <Index Count, class Set>
PLUMBLINE_INLINE void add_outer_columns(Set /*set*/, double root, Row x, Index first,
                                        Panel<double> panel, Index i, Strided<double> G,
                                        Strided<double> cross) {
  using V = Vec<double, Set>;
  Array<double*, Count> columns;
  Array<double, Count> factors;
  PLUMBLINE_UNROLL
  for (Index c = 0; c < Count; ++c) {
    columns[c] = cross.data + x.indices[first + c] * cross.col_stride;
    factors[c] = root * x.values[first + c];
  }
  const double* strip = panel.data + i * V::lanes;
  for (Index item = 0; item < panel.items; item += V::lanes, strip += panel.strip_stride) {
    const V full = V::load(strip);
    PLUMBLINE_UNROLL
    for (Index c = 0; c < Count; ++c)
      multiply_add(V::all(factors[c]), full, V::load(columns[c] + item)).store(columns[c] + item);
  }

  const auto add_entry = [&](Index k, Index count) PLUMBLINE_INLINED {
    const Index row = x.indices[k];
    const double value = x.values[k];
    PLUMBLINE_UNROLL
    for (Index c = 0; c < count; ++c) columns[c][row] += factors[c] * value;
  };
  PLUMBLINE_UNROLL
  for (Index c = 0; c < Count; ++c) {
    columns[c] = G.data + x.indices[first + c] * G.col_stride;
    factors[c] *= root;
    add_entry(first + c, c + 1);
  }
  for (Index k = first + Count; Count == 4 && k < x.size; ++k) add_entry(k, Count);
}

/// For the rows S = diag(roots) `rows`, and a panel F with a step for each: the lower triangle of
/// G += S'S, and `cross` += F'S. Both are column-major, and the columns of `cross` are whole
/// registers long. Four entries of a row share each pass over the later ones.
inline void add_outer_products(Isa isa, const SparseView& rows, const Affine& roots,
                               const Panel<double>& panel, const Strided<double>& G,
                               const Strided<double>& cross) {
  dispatch(isa, [=](auto set) PLUMBLINE_INLINED {
    const SparseView S = rows;  // Local copies, which no store can alias.
    const Panel<double> F = panel;
    const Strided<double> of_S = G;
    const Strided<double> of_F = cross;
    for (Index i = 0; i < S.count; ++i) {
      const double root = roots.scale_at(i);
      if (root == 0) continue;
      const Row x = S[i];
      Index k = 0;
      for (; k + 4 <= x.size; k += 4) add_outer_columns<4>(set, root, x, k, F, i, of_S, of_F);
      if (k + 3 == x.size) add_outer_columns<3>(set, root, x, k, F, i, of_S, of_F);
      if (k + 2 == x.size) add_outer_columns<2>(set, root, x, k, F, i, of_S, of_F);
      if (k + 1 == x.size) add_outer_columns<1>(set, root, x, k, F, i, of_S, of_F);
    }
  });
}

}  // namespace plumbline::detail
