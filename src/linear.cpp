// The compiled form of the penalised, generalised and robust fits.

#include "plumbline/linear.hpp"

#include "plumbline/linear/fit/entry.hpp"
