#pragma once

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <ostream>
#include <random>
#include <string>
#include <string_view>
#include <system_error>

#if defined(__unix__) || defined(__APPLE__)
#include <unistd.h>
#endif

#include "plumbline/core/function_ref.hpp"
#include "plumbline/core/text.hpp"

// Where text goes. Writers hand over finished characters, so that neither a stream's locale nor its
// flags can touch them. Every failure is a std::system_error.

namespace plumbline::detail {

using Sink = FunctionRef<void(std::string_view)>;
using Writer = FunctionRef<void(Sink)>;

inline void write_text(std::ostream& out, Writer writer) {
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

class OutputFile {
 public:
  OutputFile(const std::filesystem::path& path, const char* mode)
      : file_(std::fopen(path.string().c_str(), mode)) {
    check(file_ != nullptr);
  }

  void write(Writer writer) {
    writer([&](std::string_view part) {
      check(std::fwrite(part.data(), 1, part.size(), file_.get()) == part.size());
    });
    check(std::fflush(file_.get()) == 0);
  }

  /// Without this, a power cut could leave the new name on an empty file.
  void wait_for_disk() {
#if defined(__unix__) || defined(__APPLE__)
    check(::fsync(::fileno(file_.get())) == 0);
#endif
  }

  void close() { check(std::fclose(file_.release()) == 0); }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  static void check(bool succeeded) {
    if (!succeeded) throw std::system_error(errno, std::generic_category());
  }

  std::unique_ptr<std::FILE, Close> file_;
};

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
  OutputFile file(draft, "wbx");
  try {
    if (fs::exists(old)) fs::permissions(draft, old.permissions());
    file.write(writer);
    file.wait_for_disk();
    file.close();
    fs::rename(draft, path);
  } catch (...) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
}

/// Whatever happens, `path` holds either its old contents or all of the new ones.
inline void write_text(const std::filesystem::path& path, Writer writer) {
  try {
    const std::filesystem::file_status old = std::filesystem::status(path);
    if (!std::filesystem::is_other(old)) return replace_file(path, old, writer);
    OutputFile device(path, "wb");  // A pipe or /dev/null has no contents to lose.
    device.write(writer);
    device.close();
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), "cannot write " + path.string());
  }
}

}  // namespace plumbline::detail
