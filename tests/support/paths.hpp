// Where the data files are. CMake defines both macros; without it, run from the project's root.
#pragma once

#include <fstream>
#include <optional>
#include <string>

#ifndef PLUMBLINE_SOURCE_DIR
#define PLUMBLINE_SOURCE_DIR "."
#endif
#ifndef PLUMBLINE_DATA_DIR
#define PLUMBLINE_DATA_DIR ""
#endif

namespace support {

inline std::string sample_path(const std::string& file) {
  return PLUMBLINE_SOURCE_DIR "/samples/" + file;
}

inline std::string case_path(const std::string& file) {
  return PLUMBLINE_SOURCE_DIR "/tests/cases/" + file;
}

/// A file of the public benchmark data, such as "svm/a9a", if this machine has it.
inline std::optional<std::string> data_path(const std::string& file) {
  const std::string path = PLUMBLINE_DATA_DIR "/" + file;
  return std::ifstream(path) ? std::optional(path) : std::nullopt;
}

}  // namespace support
