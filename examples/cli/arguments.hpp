#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "plumbline/linear/model/loss.hpp"
#include "plumbline/selection/options.hpp"
#include "table/options.hpp"

namespace cli {

namespace pl = plumbline;

enum class Exit { success = 0, failure = 1, bad_input = 2, not_converged = 3, interrupted = 130 };

enum class Command { fit, diagnose, svm, predict };
enum class SvmTask { classification, regression, one_class };

struct HoldoutArguments {
  double random = 0;  ///< A share of the rows.
  double last = 0;    ///< The same; at most one of the two is set.
  std::uint64_t seed = 0;

  double share() const { return random + last; }
};

/// One value, or several to choose from by cross-validation. None stands for the library's own.
struct Tried {
  std::vector<double> values{};
  bool is_searched = false;

  bool is_given() const { return is_searched || !values.empty(); }
  std::optional<double> single() const {
    return values.size() == 1 ? std::optional(values[0]) : std::nullopt;
  }
};

struct Bound {
  std::string feature;  ///< Empty for all.
  double value;
};

struct FitArguments {
  pl::Loss loss{};
  Tried ridge{};
  Tried lasso{};
  std::vector<Bound> lower{};
  std::vector<Bound> upper{};
  std::optional<Eigen::Index> window{};
  bool one_standard_error = false;
  bool no_intercept = false;
  bool stream = false;
  bool inference = false;
  std::string standard_errors{};  ///< Both by the library's names.
  std::string weight_kind{};
  /// Whether the flags ask for no more than `fit_least_squares` does.
  bool is_least_squares = true;

  bool searches() const { return ridge.is_searched || lasso.is_searched; }
};

/// What is unset takes the library's default.
struct SvmArguments {
  SvmTask task = SvmTask::classification;
  std::string kernel{};
  Tried C{};
  Tried nu{};
  Tried gamma{};
  std::optional<double> epsilon{};
  std::optional<int> degree{};
  std::optional<double> coef0{};
  bool tune = false;
  bool probabilities = false;
  bool balanced = false;
  std::string libsvm_file{};

  bool searches() const { return tune || C.is_searched || nu.is_searched || gamma.is_searched; }
};

struct PredictArguments {
  bool probabilities = false;
  bool decision_values = false;
  std::string interval{};  ///< Empty, "confidence" or "prediction".
  double coverage = 0.95;
};

struct Arguments {
  Command command = Command::fit;
  std::string file = "-";
  std::string model_file{};  ///< To write, or for `predict` to read.
  std::string plot_file{};
  bool json = false;
  bool verbose = false;
  bool standardize = false;
  std::optional<double> tolerance{};
  std::optional<double> time_limit{};
  int folds = 5;
  bool in_time_order = false;
  pl::Score score{};
  TableOptions table{};
  HoldoutArguments holdout{};
  FitArguments fit{};
  SvmArguments svm{};
  PredictArguments predict{};
};

/// An `Exit` if there is nothing more to do: it has printed the help, the version or an error.
std::variant<Arguments, Exit> parse_arguments(int argc, char** argv);

}  // namespace cli
