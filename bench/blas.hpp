// OpenBLAS and MKL, loaded side by side at run time, since they export the same names.
#pragma once

#include <dlfcn.h>

#include <Eigen/Core>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "plumbline/simd/isa.hpp"

namespace bench {

class Blas {
 public:
  Blas(std::string name, void* library) : name_(std::move(name)), library_(library) {}

  const std::string& name() const { return name_; }

  /// syrk + gemv (gemm for several outputs) + potrf + potrs, with X in either storage order.
  /// `known`, if given, is taken off the solution: Y then holds its residuals.
  template <class Features, class T = typename Features::Scalar>
  Eigen::MatrixX<T> normal_equations(const Features& X, const Eigen::MatrixX<T>& Y, T ridge,
                                     const Eigen::MatrixX<T>& known = {}) const {
    const auto m = static_cast<int>(X.rows());
    const auto n = static_cast<int>(X.cols());
    const auto k = static_cast<int>(Y.cols());
    const bool by_rows = Features::IsRowMajor;
    const char* const turn = by_rows ? "N" : "T";
    const int lead = by_rows ? n : m;
    const int other = by_rows ? m : n;
    const int unit = 1;
    const T one = 1;
    const T zero = 0;
    int info = 0;
    Eigen::MatrixX<T> G(n, n);
    Eigen::MatrixX<T> B(n, k);
    call<T>("syrk", "L", turn, &n, &m, &one, X.data(), &lead, &zero, G.data(), &n);
    if (k == 1) {
      call<T>("gemv", turn, &lead, &other, &one, X.data(), &lead, Y.data(), &unit, &zero, B.data(),
              &unit);
    } else {
      call<T>("gemm", turn, "N", &n, &k, &m, &one, X.data(), &lead, Y.data(), &m, &zero, B.data(),
              &n);
    }
    G.diagonal().array() += ridge;
    if (known.size() > 0) B -= ridge * known;
    call<T>("potrf", "L", &n, G.data(), &n, &info);
    if (info != 0) throw std::runtime_error(name_ + ": potrf failed");
    call<T>("potrs", "L", &n, &k, G.data(), &n, B.data(), &n, &info);
    return B;
  }

  /// dgels. It destroys its input, so it gets a copy, in `scratch` of the same size as X.
  Eigen::VectorXd householder(const Eigen::MatrixXd& X, Eigen::VectorXd y,
                              Eigen::MatrixXd& scratch) const {
    scratch = X;
    const auto m = static_cast<int>(X.rows());
    const auto n = static_cast<int>(X.cols());
    const int unit = 1;
    int size = -1;
    int info = 0;
    double wanted = 0;
    call<double>("gels", "N", &m, &n, &unit, scratch.data(), &m, y.data(), &m, &wanted, &size,
                 &info);
    size = static_cast<int>(wanted);
    Eigen::VectorXd work(size);
    call<double>("gels", "N", &m, &n, &unit, scratch.data(), &m, y.data(), &m, work.data(), &size,
                 &info);
    return y.head(n);
  }

  /// Fortran passes the lengths of up to two strings after the arguments.
  template <class T, class... Pointers>
  void call(const std::string& routine, Pointers... arguments) const {
    const std::string symbol = (std::is_same_v<T, float> ? "s" : "d") + routine + "_";
    using Routine = void (*)(Pointers..., std::size_t, std::size_t);
    reinterpret_cast<Routine>(dlsym(library_, symbol.c_str()))(arguments..., 1, 1);
  }

 private:
  std::string name_;
  void* library_;
};

/// Those that are installed, on Plumbline's instruction set; the others are named. They are
/// looked for in $PLUMBLINE_PEERS/lib, then in $MKLROOT/lib, and then on the loader's path.
inline std::vector<Blas> load_blas() {
  using plumbline::detail::Isa;
  const Isa isa = plumbline::detail::default_isa();
  if (isa == Isa::avx512) setenv("OPENBLAS_CORETYPE", "SkylakeX", 0);
  if (isa == Isa::avx2) setenv("OPENBLAS_CORETYPE", "Haswell", 0);
  if (isa == Isa::avx2) setenv("MKL_ENABLE_INSTRUCTIONS", "AVX2", 0);
  setenv("MKL_THREADING_LAYER", "GNU", 0);
  const auto open = [](const std::string& file) {
    for (const char* const variable : {"PLUMBLINE_PEERS", "MKLROOT"}) {
      const char* const prefix = std::getenv(variable);
      if (prefix == nullptr) continue;
      void* const library = dlopen((prefix + ("/lib/" + file)).c_str(), RTLD_NOW | RTLD_LOCAL);
      if (library != nullptr) return library;
    }
    return dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  };

  std::vector<Blas> found;
  for (const auto& [name, file] :
       {std::pair{"OpenBLAS", "libopenblas.so.0"}, {"MKL", "libmkl_rt.so"}}) {
    void* const library = open(file);
    if (library == nullptr) {
      std::printf("%s is absent: %s\n", name, dlerror());
      continue;
    }
    found.emplace_back(name, library);
    if (void* const config = dlsym(library, "openblas_get_config")) {
      std::printf("%s\n", reinterpret_cast<const char* (*)()>(config)());
    }
  }
  return found;
}

}  // namespace bench
