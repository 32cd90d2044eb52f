#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "plumbline/absorb/census.hpp"
#include "plumbline/absorb/poisson.hpp"
#include "plumbline/inference/generalized.hpp"
#include "plumbline/inference/squared.hpp"

// Inference with fixed effects is that of the demeaned columns, with the effects' degrees of
// freedom and leverages.

namespace plumbline::detail::analysis {

/// A fit with fixed effects on the rows that are `counted`.
class AbsorbedFit {
 public:
  AbsorbedFit(const Analysis& run, const Sample& sample, const InferenceOptions& options,
              const Indices& counted, AbsorptionReport& report)
      : run_(run),
        sample_(sample),
        options_(options),
        report_(report),
        layout_(options.absorb, counted, options.threads),
        groups_(absorb::find_groups(layout_)),
        projection_(run, layout_, needs_leverages()),
        weights_(scaled_weights()),
        within_(load()) {
    take_census();
  }

  const absorb::Within& within() const { return within_; }

  /// Returns the rows that are separated, if there are any. The fit is then of no use.
  Indices solve() {
    const Eigen::VectorXd y = in_order([&](Index i) { return sample_.y[i]; });
    Eigen::VectorXd offset = in_order([&](Index i) { return offset_at(options_, i); });
    const bool is_poisson = options_.loss.kind() == Loss::Kind::poisson;
    Eigen::VectorXd sums;
    List<absorb::Column> probe = start_probe(sums);
    if (is_poisson || sample_.weights != nullptr)
      projection_.demean(std::exchange(probe, {}), absorb::full_accuracy);
    if (is_poisson) {
      poisson_.emplace(layout_, sample_.X.cols(), y, weights_, std::move(offset));
      return poisson_->solve(run_, projection_, within_, sample_.from_float, report_);
    }
    if (sample_.weights != nullptr || projection_.system().weights.size() == 0)
      projection_.weigh(weights_);
    within_.set_target(y - offset, weights_);
    report_.error_estimate = within_.demean(projection_, absorb::full_accuracy, probe);
    report_.absorbed_columns = within_.vanished(sample_.X.cols());
    return {};
  }

  /// `effects` has its factors, and gets their levels.
  Inference infer(FixedEffects& effects) {
    report_.route = projection_.route();
    report_.iterations = projection_.iterations();
    if (report_.status == Status::converged && report_.error_estimate > absorb::least_accuracy) {
      report_.status = report_.iterations >= absorb::most_iterations ? Status::iteration_limit
                                                                     : Status::precision_limit;
    }
    Absorbed absorbed{to_double(report_.parameters), to_double(clustered_parameters_)};
    if (needs_leverages() || layout_.solved == 0)
      absorbed.leverages = projection_.leverages(sample_.size());
    const DenseMatrix columns = within_.release();
    const Eigen::VectorXd kept = kept_weights();
    Sample demeaned{DenseView(strided(columns).block(0, 0, sample_.size(), sample_.X.cols())),
                    sample_.from_float, sample_.y, kept.size() > 0 ? &kept : sample_.weights,
                    std::move(absorbed)};
    Inference result = poisson_ ? infer_poisson(demeaned) : infer_squared(demeaned, columns);
    absorb::describe_effects(
        layout_, groups_,
        poisson_ ? poisson_->effects : within_.effects(result.model.coefficients()), drift_,
        effects);
    return result;
  }

 private:
  bool needs_leverages() const {
    return options_.covariance == Covariance::hc2 || options_.covariance == Covariance::hc3;
  }

  template <class F>
  Eigen::VectorXd in_order(const F& of_row) const {
    return tabulate(layout_.size(), [&](Index r) { return of_row(layout_.rows[r]); });
  }

  /// Near 1, and far enough from 0 that no level's total vanishes.
  Eigen::VectorXd scaled_weights() const {
    Eigen::VectorXd weights = in_order([&](Index i) { return sample_.weight(i); });
    if (sample_.weights == nullptr) return weights;
    const double scale = scale_for(largest_magnitude(weights));
    for (double& weight : weights) weight = std::max(weight * scale, 1e-150);
    return weights;
  }

  /// Empty if no row has been left out.
  Eigen::VectorXd kept_weights() const {
    if (!poisson_ || layout_.size() == sample_.size()) return {};
    Eigen::VectorXd weights = Eigen::VectorXd::Zero(sample_.size());
    for (const Index i : layout_.rows) weights[i] = sample_.weight(i);
    return weights;
  }

  absorb::Within load() const {
    const double columns = to_double(sample_.X.cols() + 2 * options_.instruments.cols() + 1);
    const double workers = std::min<double>(columns, worker_count(options_.threads));
    const double doubles =
        to_double(sample_.size()) * (columns + workers + to_double(layout_.factors.size()) + 6) +
        to_double(layout_.levels) * (columns + 8) + 10 * workers * to_double(layout_.unknowns);
    check_memory(Analysis::bytes(doubles + projection_.doubles(), sample_.size(), sample_.X.cols()),
                 options_.memory_limit, "absorbing the effects",
                 "demeaned columns are dense, so raise the limit, or absorb the dummies of X too");
    return {run_.executor, layout_, sample_.X, sample_.from_float, options_.instruments, weights_};
  }

  void take_census() {
    const Index factors = layout_.factors.size();
    report_.levels.resize(static_cast<std::size_t>(factors));
    List<char> is_nested(factors);
    for (const absorb::Coding& factor : layout_.factors) {
      report_.levels[static_cast<std::size_t>(factor.column)] = factor.levels();
      if (absorb::is_nested(layout_, factor, options_.clusters) ||
          absorb::is_nested(layout_, factor, options_.second_clusters)) {
        is_nested[factor.column] = 1;
      }
    }
    report_.nested_factors.clear();
    for (Index k = 0; k < factors; ++k) {
      if (is_nested[k] != 0) report_.nested_factors.push_back(k);
    }
    report_.groups = *std::max_element(groups_.begin(), groups_.end()) + 1;
    report_.singletons = absorb::count_singletons(
        layout_, options_.weight_kind == WeightKind::counts ? sample_.weights : nullptr);
    report_.parameters =
        absorb::count_parameters(layout_, [](const absorb::Coding&) { return true; });
    if (factors > 2) find_dependencies();
    const auto is_free = [&](const absorb::Coding& factor) {
      return is_nested[factor.column] == 0;
    };
    clustered_parameters_ =
        std::min(report_.parameters, absorb::count_parameters(layout_, is_free));
  }

  /// Those among three factors, which weights could only obscure.
  void find_dependencies() {
    projection_.weigh(Eigen::VectorXd::Ones(layout_.size()));
    const std::optional<Index> rank = projection_.rank();
    if (rank) report_.parameters = layout_.blocks() + *rank;
    report_.parameters_are_exact = rank || layout_.solved <= 1;
  }

  /// Where the groups may not account for every dependency, `drift_` is to be a generic null vector
  /// of D: the effects that are fitted to the `sums` of generic ones, less those.
  List<absorb::Column> start_probe(Eigen::VectorXd& sums) {
    const Index factors = layout_.factors.size();
    const Index by_groups = layout_.levels - (factors - 1) * report_.groups;
    if (report_.parameters_are_exact && report_.parameters == by_groups) return {};
    drift_.resize(layout_.levels);
    fill_generic(drift_);
    layout_.add_effects(drift_, sums.setZero(layout_.size()));
    drift_ *= -1;
    return {1, {sums.data(), drift_.data(), 1e-7}};
  }

  Inference infer_squared(Sample& demeaned, const DenseMatrix& columns) const {
    demeaned.absorbed.within_y = columns.col(columns.cols() - 1);
    if (options_.instruments.size() == 0) return infer_least_squares(run_, demeaned, options_);
    InferenceOptions two_stages = options_;
    two_stages.instruments = columns.middleCols(sample_.X.cols(), options_.instruments.cols());
    return infer_least_squares(run_, demeaned, two_stages);
  }

  Inference infer_poisson(const Sample& demeaned) const {
    Eigen::VectorXd eta = Eigen::VectorXd::Zero(sample_.size());
    for (Index r = 0; r < layout_.size(); ++r) eta[layout_.rows[r]] = poisson_->eta[r];
    return infer_at_optimum(run_, demeaned, {Trusted{}, poisson_->slopes, 0}, eta, options_);
  }

  const Analysis& run_;
  const Sample& sample_;
  const InferenceOptions& options_;
  AbsorptionReport& report_;
  absorb::Layout layout_;
  List<int> groups_;
  absorb::Projection projection_;
  Eigen::VectorXd weights_;
  absorb::Within within_;
  Index clustered_parameters_ = 0;
  Eigen::VectorXd drift_;
  std::optional<absorb::PoissonFit> poisson_;
};

/// Takes away the estimates of the columns that nothing was left of, and gives the true cause of
/// each that has none.
inline void explain_columns(const std::vector<Index>& vanished, const AbsorptionReport& report,
                            Inference& result) {
  const auto has = [](const std::vector<Index>& columns, Index j) {
    return std::binary_search(columns.begin(), columns.end(), j);
  };
  std::vector<Index> others;
  for (const Index j : result.undetermined) {
    if (!has(report.absorbed_columns, j) && !is_finite(result.variance_inflation[j]))
      others.push_back(j);
  }
  for (const Index j : vanished) result.estimates[j] = undefined;
  Warnings& warnings = result.warnings;
  const auto is_general = [](const Warning& warning) { return warning.code == "rank_deficient"; };
  warnings.erase(std::remove_if(warnings.begin(), warnings.end(), is_general), warnings.end());
  if (!report.absorbed_columns.empty()) {
    warnings.add("absorbed", "the fixed effects absorb " +
                                 listed_names(result.names, report.absorbed_columns) +
                                 ", so there is no estimate; drop the column, or a factor");
  }
  if (const Index rows = result.separated_rows; rows > 0) {
    warnings.add("separation",
                 text(rows, rows == 1 ? " row with y = 0 is" : " rows with y = 0 are",
                      " predicted perfectly, and left out, so there is no finite estimate for ",
                      others.empty() ? "some of the effects" : listed_names(result.names, others)));
  } else if (!others.empty() && report.status == Status::converged) {
    warnings.add("rank_deficient",
                 "columns are dependent on one another and the fixed effects, so the data do not "
                 "determine " +
                     listed_names(result.names, others) + "; drop one of them");
  }
  if (report.status != Status::converged) {
    warnings.add(
        "not_converged",
        text("the fixed effects did not converge (", report.status,
             "), so no figure can be trusted; drop a factor that nearly repeats another, or "
             "rows of extreme weight"));
  }
}

inline Inference infer_absorbed(const Analysis& run, const Sample& sample,
                                const InferenceOptions& options) {
  check_sample(sample, options);
  check_finite(sample.X, "X", sample.weights != nullptr ? sample.weights->data() : nullptr);
  const bool is_poisson = options.loss.kind() == Loss::Kind::poisson;
  AbsorptionReport report;
  FixedEffects effects;
  report.names = options.absorb_names;
  for (Index k = 0; k < options.absorb.cols(); ++k) {
    if (options.absorb_names.empty()) report.names.push_back(text("factor", k));
    effects.factors.push_back({name_of(report.names, k)});
  }
  Indices counted;
  counted.reserve(static_cast<std::size_t>(sample.size()));
  for (Index i = 0; i < sample.size(); ++i) {
    if (sample.weight(i) == 0) continue;
    counted.push_back(i);
    if (is_poisson && sample.y[i] < 0) {
      reject("y is ", sample.y[i], " at row ", i,
             " (counting from 0); the poisson loss needs at least 0");
    }
  }
  run.begin(AnalysisStage::absorbing);
  if (is_poisson)
    absorb::drop_levels_without_events(options.absorb, sample.y, counted, effects, report);

  for (Index separated = 0;;) {
    AbsorbedFit fit(run, sample, options, counted, report);
    Indices rows = fit.solve();
    if (rows.empty()) {
      const std::vector<Index> vanished = fit.within().vanished(sample.X.cols());
      Inference result = fit.infer(effects);
      result.separated_rows = separated;
      explain_columns(vanished, report, result);
      result.effects = std::move(effects);
      result.absorption = std::move(report);
      return result;
    }
    std::sort(rows.begin(), rows.end());
    const auto is_separated = [&](Index i) {
      return std::binary_search(rows.begin(), rows.end(), i);
    };
    counted.erase(std::remove_if(counted.begin(), counted.end(), is_separated), counted.end());
    separated += rows.size();
  }
}

}  // namespace plumbline::detail::analysis
