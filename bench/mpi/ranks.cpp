// The time of one fit with its rows shared evenly among the ranks, a thread each, and its traffic.
#include <algorithm>
#include <cstdint>
#include <cstdio>

#include "plumbline/mpi.hpp"
#include "support/random.hpp"

namespace {

using Eigen::Index;

int reductions = 0;
double bytes_reduced = 0;

void time_fit(Index m, Index n, int rank, int ranks) {
  const Eigen::VectorXd truth = support::Random(0).vector(n);
  support::Random random(static_cast<std::uint64_t>(rank) + 1);
  Eigen::MatrixXd X(m / ranks, n);
  std::generate_n(X.data(), X.size(), [&] { return random.uniform(-1, 1); });
  const Eigen::VectorXd y = X * truth + random.vector(X.rows());

  double best = 1e9;
  double solving = 0;
  for (int run = 0; run < 7; ++run) {
    reductions = 0;
    bytes_reduced = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    const auto fit = plumbline::mpi::fit_least_squares(MPI_COMM_WORLD, X, y, {.threads = 1});
    best = std::min(best, MPI_Wtime() - start);
    solving = fit.report.seconds.factor;
  }
  if (rank > 0) return;
  std::printf("%8td %8td %6d %8.1f %10.1f %11d %11.0f\n", m, n, ranks, 1e3 * best, 1e3 * solving,
              reductions, bytes_reduced / 1e3);
}

}  // namespace

// Counts the traffic, through MPI's profiling interface.
int MPI_Reduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
               int root, MPI_Comm comm) {
  int size = 0;
  MPI_Type_size(datatype, &size);
  ++reductions;
  bytes_reduced += static_cast<double>(count) * size;
  return PMPI_Reduce(sendbuf, recvbuf, count, datatype, op, root, comm);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (rank == 0) std::puts("    rows features  ranks   fit_ms  factor_ms  reductions  kB_reduced");
  time_fit(1'000'000, 20, rank, ranks);
  time_fit(400'000, 100, rank, ranks);
  time_fit(50'000, 1000, rank, ranks);
  MPI_Finalize();
}
