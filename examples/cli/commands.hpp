#pragma once

#include "arguments.hpp"
#include "terminal.hpp"

namespace cli {

/// Whichever of the four below was asked for, with any error as a message and an exit status.
Exit run(const Arguments& arguments);

Exit run_fit(const Arguments& arguments, Terminal& terminal);
Exit run_diagnose(const Arguments& arguments, Terminal& terminal);
Exit run_svm(const Arguments& arguments, Terminal& terminal);
Exit run_predict(const Arguments& arguments, Terminal& terminal);

}  // namespace cli
