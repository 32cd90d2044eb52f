#pragma once

#include "plumbline/linear/model/generalized_model.hpp"
#include "plumbline/linear/model/logistic_model.hpp"
#include "plumbline/linear/model/report.hpp"

namespace plumbline {

using LinearFit = Fit<GeneralizedLinearModel, LinearReport>;
using LogisticFit = Fit<LogisticModel, LinearReport>;

}  // namespace plumbline
