#pragma once

// From named columns to the arguments of a fit, by R's formulas. io/csv.hpp adds `read_csv`.
//
//     pl::Design design("log(wage) ~ education * ethnicity + I(experience^2) | region", table);
//     auto data = design.apply(table);

#include "plumbline/table/design.hpp"

#ifndef PLUMBLINE_COMPILED
#include "plumbline/table/entry.hpp"
#endif
