#pragma once

#include <algorithm>
#include <cmath>
#include <ostream>

#include "plumbline/core/checks.hpp"

namespace plumbline {

/// What a row with target y costs, where the model's linear part is eta. Below, r = y - eta.
class Loss {
 public:
  enum class Kind { squared, logistic, poisson, gamma, tweedie, huber, quantile };

  Loss() = default;

  /// r^2 / 2.
  static Loss squared() { return {}; }
  /// log(1 + exp(eta)) - y eta, for y from 0 to 1.
  static Loss logistic() { return {Kind::logistic, 0}; }

  /// Half the unit deviance about the mean exp(eta), where the variance goes with mean^power.
  static Loss poisson() { return {Kind::poisson, 1}; }
  static Loss gamma() { return {Kind::gamma, 2}; }
  static Loss tweedie(double power) {
    if (!detail::is_finite(power) || power < 1 || power > 2) {
      detail::reject("power is ", power, "; it must be from 1 to 2, where the loss is convex");
    }
    return {Kind::tweedie, power};
  }

  /// r^2 / 2 up to delta, and then delta (|r| - delta / 2).
  static Loss huber(double delta) {
    detail::check_positive(delta, "delta");
    return {Kind::huber, delta};
  }

  /// r (tau - [r < 0]).
  static Loss quantile(double tau) {
    if (!detail::is_finite(tau) || tau <= 0 || tau >= 1) {
      detail::reject("tau is ", tau, "; it must be greater than 0 and less than 1");
    }
    return {Kind::quantile, tau};
  }

  Kind kind() const noexcept { return kind_; }
  /// The power, delta or tau; 0 if there is none.
  double parameter() const noexcept { return parameter_; }

  bool has_log_link() const noexcept { return kind_ >= Kind::poisson && kind_ <= Kind::tweedie; }
  bool has_identity_link() const noexcept { return kind_ != Kind::logistic && !has_log_link(); }

  /// The prediction of y.
  double mean(double eta) const noexcept {
    if (kind_ != Kind::logistic) return has_log_link() ? std::exp(eta) : eta;
    const double odds = std::exp(-std::abs(eta));
    return (eta < 0 ? odds : 1) / (1 + odds);
  }

  /// The unit deviance: twice what the row costs beyond a perfect prediction.
  double deviance(double y, double eta) const noexcept {
    if (has_log_link()) {
      const double a = 2 - parameter_;
      if (y == 0) return 2 * std::exp(a * eta) / a;
      const auto rise = [](double rate, double z) {
        return rate > 0 ? std::expm1(rate * z) / rate : z;
      };
      const double z = eta - std::log(y);
      return 2 * std::pow(y, a) * (rise(a, z) + rise(1 - a, -z));
    }
    if (kind_ == Kind::logistic) {
      const auto part = [](double p, double logit) {
        return p > 0 ? p * (std::log(p) + std::max(-logit, 0.0)) : 0;
      };
      return 2 * (part(y, eta) + part(1 - y, -eta) + std::log1p(std::exp(-std::abs(eta))));
    }
    const double r = y - eta;
    if (kind_ == Kind::quantile) return 2 * r * (parameter_ - (r < 0 ? 1 : 0));
    const double inner = kind_ == Kind::huber ? std::clamp(r, -parameter_, parameter_) : r;
    return inner * (2 * r - inner);
  }

 private:
  Loss(Kind kind, double parameter) : kind_(kind), parameter_(parameter) {}

  Kind kind_ = Kind::squared;
  double parameter_ = 0;
};

constexpr const char* to_string(Loss::Kind kind) noexcept {
  return detail::enum_name(
      kind, {"squared", "logistic", "poisson", "gamma", "tweedie", "huber", "quantile"});
}

inline std::ostream& operator<<(std::ostream& out, const Loss& loss) {
  out << loss.kind();
  return loss.kind() < Loss::Kind::tweedie ? out : out << '(' << loss.parameter() << ')';
}

}  // namespace plumbline
