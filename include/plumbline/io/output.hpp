#pragma once

#include <cerrno>
#include <cstdio>
#include <memory>
#include <ostream>
#include <random>
#include <string_view>
#include <system_error>

#if defined(__unix__) || defined(__APPLE__)
#include <unistd.h>
#endif

#include "plumbline/core/function_ref.hpp"
#include "plumbline/core/text.hpp"
#include "plumbline/io/file.hpp"

// Where text goes. Writers hand over finished characters, so that neither a stream's locale nor its
// flags can touch them. Every failure is a std::system_error.

namespace plumbline::detail::io {

using Sink = FunctionRef<void(std::string_view)>;
using Writer = FunctionRef<void(Sink)>;

inline void write_stream(std::ostream& out, Writer writer) {
  const auto check = [&] {
    if (!out) throw std::system_error(std::io_errc::stream, "cannot write the output");
  };
  writer([&](std::string_view part) {
    out.write(part.data(), static_cast<std::streamsize>(part.size()));
    check();
  });
  out.flush();
  check();
}

inline void check_call(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

inline std::FILE* open_to_write(const std::filesystem::path& path,
                                [[maybe_unused]] const char* mode) {
#if defined(_WIN32)
  // Only a wide name reaches every file, and msvcrt.dll refuses the mode "x".
  return ::_wfopen(path.c_str(), L"wb");
#else
  return std::fopen(path.c_str(), mode);
#endif
}

/// Opens a file, writes it and closes it.
inline void write_file(const std::filesystem::path& path, const char* mode,
                       FunctionRef<void(std::FILE*, Sink)> writer) {
  const auto close = [](std::FILE* open) { std::fclose(open); };
  std::unique_ptr<std::FILE, decltype(close)> file(open_to_write(path, mode), close);
  check_call(file != nullptr);
  writer(file.get(), [&](std::string_view part) {
    check_call(std::fwrite(part.data(), 1, part.size(), file.get()) == part.size());
  });
  check_call(std::fclose(file.release()) == 0);
}

/// Writes a new file beside the old one, with its permissions, and renames it into place.
inline void replace_file(std::filesystem::path path, std::filesystem::file_status old,
                         Writer writer) {
  namespace fs = std::filesystem;
  if (fs::exists(old) && (old.permissions() & fs::perms::owner_write) == fs::perms::none) {
    throw std::system_error(std::make_error_code(std::errc::permission_denied));
  }
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  std::random_device random;
  const fs::path draft =
      path.parent_path() / text(".plumbline-", std::hex, random(), random(), ".tmp");
  try {
    write_file(draft, "wbx", [&](std::FILE* file, Sink put) {
      if (fs::exists(old)) fs::permissions(draft, old.permissions());
      writer(put);
      check_call(std::fflush(file) == 0);
#if defined(__unix__) || defined(__APPLE__)
      check_call(::fsync(::fileno(file)) == 0);  // Or a power cut could leave an empty file.
#endif
    });
    fs::rename(draft, path);
  } catch (...) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
}

/// Whatever happens, a path holds either its old contents or all of the new ones.
inline void write_text(const Destination& file, Writer writer) {
  if (file.stream != nullptr) return write_stream(*file.stream, writer);
  try {
    const std::filesystem::file_status old = std::filesystem::status(file.path);
    if (!std::filesystem::is_other(old)) return replace_file(file.path, old, writer);
    // A pipe or /dev/null has no contents to lose.
    write_file(file.path, "wb", [&](std::FILE* /*device*/, Sink put) { writer(put); });
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), "cannot write " + file.path.string());
  }
}

}  // namespace plumbline::detail::io
