#pragma once

// A signal runs no destructors. These let one still remove temporary files, and say what happened.

#include "base/bytes.h"

#include <string>

namespace r2rscope {

/// For a program to call once. From then on, Ctrl-C and its like remove every TemporaryName's file, a mapped file that
/// is cut short ends the run with a message and `failure_status`, and a file that grows past its limit is an error of
/// `write`. Each message starts with `prefix`, which must be a literal.
void handle_sudden_ends(const char* prefix, int failure_status);

/// What a signal handler must know of, for as long as this lasts.
class Watched {
public:
  Watched(const Watched&) = delete;
  Watched(Watched&&) = delete;
  Watched& operator=(const Watched&) = delete;
  Watched& operator=(Watched&&) = delete;

protected:
  /// A temporary file has no `mapping`.
  Watched(std::string name, Bytes mapping);
  ~Watched();

  const std::string& name() const { return name_; }
  Bytes mapping() const { return mapping_; }

private:
  friend struct WatchList;

  std::string name_;
  Bytes mapping_;
  Watched* previous_ = nullptr;
  Watched* next_ = nullptr;
};

/// No file of this name outlasts it.
class TemporaryName final : Watched { // NOLINT(cppcoreguidelines-special-member-functions): its base has them.
public:
  explicit TemporaryName(std::string path) : Watched(std::move(path), {}) {}
  ~TemporaryName();

  const char* c_str() const { return name().c_str(); }
};

/// Owns what mmap returned for a file.
class FileMapping final : Watched { // NOLINT(cppcoreguidelines-special-member-functions): its base has them.
public:
  FileMapping(std::string_view path, Bytes mapping);
  ~FileMapping();
};

} // namespace r2rscope
