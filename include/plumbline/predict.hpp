#pragma once

// Every model, for a program that only loads and predicts. It compiles no solver, and nor do
// io/json.hpp and io/libsvm.hpp.

#include "plumbline/linear/model/generalized_model.hpp"
#include "plumbline/linear/model/logistic_model.hpp"
#include "plumbline/model/linear_model.hpp"
#include "plumbline/model/multi_linear_model.hpp"
#include "plumbline/svm_model.hpp"
