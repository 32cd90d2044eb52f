#pragma once

// Support vector machines: fit_svc, fit_svr, fit_one_class and certify.

#include "plumbline/svm/certify.hpp"
#include "plumbline/svm/fit.hpp"
