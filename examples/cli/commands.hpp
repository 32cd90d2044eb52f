#pragma once

#include "arguments.hpp"
#include "input.hpp"
#include "model.hpp"
#include "plumbline/core/status.hpp"
#include "report.hpp"
#include "terminal.hpp"

namespace cli {

/// Whichever of the four below was asked for, with any error as a message and an exit status.
Exit run(const Arguments& arguments);

Exit run_fit(const Arguments& arguments, Terminal& terminal);
Exit run_diagnose(const Arguments& arguments, Terminal& terminal);
Exit run_svm(const Arguments& arguments, Terminal& terminal);
Exit run_predict(const Arguments& arguments, Terminal& terminal);

/// How `fit` and `svm` end: prints the report, and saves the model unless Ctrl-C stopped it.
Exit conclude(const Arguments& arguments, Terminal& terminal, const Input& input,
              const Model& model, pl::Status status, Report& report);

}  // namespace cli
