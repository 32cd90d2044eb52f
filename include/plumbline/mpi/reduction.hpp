#pragma once

#include <mpi.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <exception>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "plumbline/core/control.hpp"
#include "plumbline/core/errors.hpp"
#include "plumbline/core/function_ref.hpp"
#include "plumbline/data/reduction.hpp"

namespace plumbline::detail::mpi {

/// Reductions over the ranks of a communicator, which cannot leave a rank waiting.
///
/// Each one opens with a roll call. A rank that has thrown, at whatever point, answers the next
/// roll call with its error instead, and then every rank throws that error. A rank whose run
/// control is interrupted says so there too, and so all learn of it at the same step.
class MpiReduction final : public Reduction {
 public:
  explicit MpiReduction(MPI_Comm communicator) : communicator_(communicator) {
    int started = 0;
    int ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (started == 0 || ended != 0)
      reject("MPI is not running; fit after MPI_Init and before MPI_Finalize");
    if (communicator == MPI_COMM_NULL) reject("communicator is MPI_COMM_NULL");
    int joins_two_groups = 0;
    require(MPI_Comm_test_inter(communicator, &joins_two_groups));
    if (joins_two_groups != 0) {
      reject("communicator is an intercommunicator; join its groups with MPI_Intercomm_merge");
    }
    require(MPI_Comm_rank(communicator, &rank_));
    require(MPI_Comm_size(communicator, &size_));
    require(MPI_Type_contiguous(2, MPI_DOUBLE, &double_double_));
    require(MPI_Type_commit(&double_double_));
    require(MPI_Op_create(add_double_doubles, 1, &add_double_doubles_));
  }

  MpiReduction(const MpiReduction&) = delete;
  MpiReduction& operator=(const MpiReduction&) = delete;

  ~MpiReduction() override {
    MPI_Op_free(&add_double_doubles_);
    MPI_Type_free(&double_double_);
  }

  bool is_distributed() const override { return true; }

  void sum(double* values, Index count) const override {
    reduce(values, count, MPI_DOUBLE, MPI_SUM);
  }
  void sum(DoubleDouble* values, Index count) const override {
    reduce(values, count, double_double_, add_double_doubles_);
  }
  void maximum(double* values, Index count) const override {
    reduce(values, count, MPI_DOUBLE, MPI_MAX);
  }

  /// The values of every rank, one after another.
  Eigen::VectorXd gathered(const Eigen::VectorXd& own) const {
    Eigen::VectorXd sizes = Eigen::VectorXd::Unit(size_, rank_) * to_double(own.size());
    sum(sizes.data(), size_);
    Eigen::VectorXd all = Eigen::VectorXd::Zero(static_cast<Index>(sizes.sum()));
    all.segment(static_cast<Index>(sizes.head(rank_).sum()), own.size()) = own;
    sum(all.data(), all.size());
    return all;
  }

  /// A solver polls its run control at any time, and the ranks must take the same branches. So it
  /// gets options with only a cancel flag, which changes within a reduction, for all at once.
  template <class Event, class Options>
  Options in_step(Options options) {
    control_ = Control(options.time_limit, options.cancel);
    options.time_limit = Control::Seconds::max();
    options.cancel = &is_interrupted_;
    options.observer = [progress =
                            Progress<Event>(options.observer, control_)](const Event& event) {
      progress.report(event);
      return true;
    };
    return options;
  }

  /// Whether a fit that took itself for cancelled has in fact met a time limit.
  bool ran_out_of_time(Status status) const {
    return status == Status::stopped && interruption_ == Status::time_limit;
  }

  /// Runs `work`, which may reduce. Either it returns on every rank, or it throws on every rank.
  void together(FunctionRef<void()> work) const {
    try {
      work();
      roll_call(0, nullptr);
    } catch (const std::exception& error) {
      if (!has_ended_) roll_call(0, &error);
      throw;
    } catch (...) {
      const std::runtime_error error("something other than a std::exception was thrown");
      if (!has_ended_) roll_call(0, &error);
      throw;
    }
  }

 private:
  enum Kind : int { invalid_input, resource_limit, other };

  // NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature.
  static void add_double_doubles(void* from, void* to, int* count, MPI_Datatype* /*type*/) {
    const auto* const terms = static_cast<const DoubleDouble*>(from);
    auto* const sums = static_cast<DoubleDouble*>(to);
    for (int i = 0; i < *count; ++i) sums[i] = terms[i] + sums[i];
  }

  /// MPI returns its errors only if the communicator was told to; by default it aborts.
  void require(int code) const {
    if (code == MPI_SUCCESS) return;
    has_ended_ = true;
    std::array<char, MPI_MAX_ERROR_STRING> message{};
    int length = 0;
    MPI_Error_string(code, message.data(), &length);
    throw std::runtime_error(text("MPI failed: ", message.data()));
  }

  /// Through one rank, since MPI_Allreduce does not promise every rank the same bits, and the
  /// ranks must take the same branches.
  template <class T>
  void reduce(T* values, Index count, MPI_Datatype type, MPI_Op operation) const {
    roll_call(count + 1, nullptr);
    constexpr Index most = std::numeric_limits<int>::max();
    for (Index first = 0; first < count; first += most) {
      T* const part = values + first;
      const int length = static_cast<int>(std::min(most, count - first));
      require(MPI_Reduce(rank_ == 0 ? MPI_IN_PLACE : part, rank_ == 0 ? part : nullptr, length,
                         type, operation, 0, communicator_));
      require(MPI_Bcast(part, length, type, 0, communicator_));
    }
  }

  /// Returns if no rank has an `error` and all are about to take the same `step`.
  void roll_call(Index step, const std::exception* error) const {
    const auto own = static_cast<long long>(control_.interruption().value_or(Status::converged));
    std::array<long long, 4> least{error != nullptr ? rank_ : size_, step, -step, -own};
    require(MPI_Allreduce(MPI_IN_PLACE, least.data(), 4, MPI_LONG_LONG, MPI_MIN, communicator_));
    if (least[3] < 0 && !is_interrupted_.exchange(true))
      interruption_ = static_cast<Status>(-least[3]);
    if (least[0] == size_ && least[1] == -least[2]) return;
    has_ended_ = true;
    if (least[0] < size_) throw_error_of(static_cast<int>(least[0]), error);
    throw std::runtime_error("the ranks have taken different paths; all must run the same build");
  }

  [[noreturn]] void throw_error_of(int source, const std::exception* error) const {
    struct {
      Kind kind = other;
      std::array<char, 1020> message{};
    } found;
    if (rank_ == source) {
      if (dynamic_cast<const InvalidInput*>(error) != nullptr) found.kind = invalid_input;
      if (dynamic_cast<const ResourceLimit*>(error) != nullptr) found.kind = resource_limit;
      std::string_view(error->what()).copy(found.message.data(), found.message.size() - 1);
    }
    require(MPI_Bcast(&found, sizeof found, MPI_BYTE, source, communicator_));
    const std::string message = text("on rank ", source, ", ", found.message.data());
    if (found.kind == invalid_input) throw InvalidInput(message);
    if (found.kind == resource_limit) throw ResourceLimit(message);
    throw std::runtime_error(message);
  }

  MPI_Comm communicator_;
  int rank_ = 0;
  int size_ = 0;
  MPI_Datatype double_double_ = MPI_DATATYPE_NULL;
  MPI_Op add_double_doubles_ = MPI_OP_NULL;
  Control control_;
  mutable std::atomic<bool> is_interrupted_{false};
  mutable Status interruption_ = Status::converged;
  /// Set once every rank knows of a failure, after which there are no more roll calls.
  mutable bool has_ended_ = false;
};

}  // namespace plumbline::detail::mpi
