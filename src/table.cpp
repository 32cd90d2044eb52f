// The compiled form of formulas and designs.

#include "plumbline/table.hpp"

#include "plumbline/table/entry.hpp"
