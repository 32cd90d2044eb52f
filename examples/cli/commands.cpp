#include "commands.hpp"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <iostream>
#include <new>
#include <set>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "plumbline/analysis/progress.hpp"
#include "shared/text.hpp"

namespace cli {
namespace {

/// Before the work, so that none is wasted.
void check_outputs(const Arguments& arguments) {
  namespace fs = std::filesystem;
  std::set<fs::path> taken;
  for (const auto& [flag, file] :
       {std::pair("--output ", arguments.model_file), std::pair("--plot ", arguments.plot_file),
        std::pair("--export-libsvm ", arguments.svm.libsvm_file)}) {
    if (file.empty()) continue;
    if (file == "-") fail(flag, "needs a file; the report takes standard output");
    const fs::path path = fs::absolute(file);
    const std::string name = flag + printable(file);
    std::error_code absent;
    if (fs::equivalent(path, arguments.file == "-" ? "/dev/stdin" : arguments.file, absent)) {
      fail(name, " is the data file");
    }
    if (fs::is_directory(path) || !fs::is_directory(path.parent_path())) {
      fail(name, " is not a file in a folder that exists");
    }
    if (access((fs::exists(path) ? path : path.parent_path()).c_str(), W_OK) != 0) {
      fail(name, " cannot be written: ", std::generic_category().message(errno));
    }
    if (!taken.insert(path.lexically_normal()).second) fail(name, " is named by another flag too");
    std::signal(SIGPIPE, SIG_IGN);  // A reader that leaves early must not cost the file.
  }
  const std::string extension = lower_case(fs::path(arguments.plot_file).extension().string());
  if (!extension.empty() && extension != ".svg") fail("--plot writes SVG; end the name in .svg");
}

}  // namespace

Exit run(const Arguments& arguments) {
  Terminal terminal;
  const auto failed = [&](const std::string& message, Exit exit) {
    terminal.show("");
    terminal.note("error: " + message);
    return exit;
  };
  try {
    if (arguments.command != Command::predict) check_outputs(arguments);
    const auto command = arguments.command == Command::fit        ? run_fit
                         : arguments.command == Command::diagnose ? run_diagnose
                         : arguments.command == Command::svm      ? run_svm
                                                                  : run_predict;
    const Exit exit = command(arguments, terminal);
    return std::cout.flush() ? exit : failed("cannot write to standard output", Exit::failure);
  } catch (const pl::InvalidInput& error) {
    return failed(error.what(), Exit::bad_input);
  } catch (const pl::ResourceLimit& error) {
    const char* way_out = arguments.fit.stream ? "; or leave out --stream" : "";
    return failed(text(error.what(), ". The flag is --memory-limit", way_out), Exit::bad_input);
  } catch (const pl::Interrupted&) {
    return failed("--time-limit came before there was anything to report", Exit::not_converged);
  } catch (const std::bad_alloc&) {
    return failed("out of memory. If the rows are many, try fit --stream", Exit::failure);
  } catch (const std::exception& error) {
    return failed(error.what(), Exit::failure);
  }
}

}  // namespace cli
