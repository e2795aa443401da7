#pragma once

#include "base/bytes.h"

#include <filesystem>
#include <memory>
#include <vector>

namespace r2rscope {

/// The contents of a file. Copies share them.
class InputFile {
public:
  InputFile() = default;
  /// Maps a regular file, and reads anything else (a pipe, or `-` for standard input) to its end.
  static InputFile open(const std::filesystem::path& path);
  /// Contents that are already in memory.
  InputFile(std::filesystem::path path, std::vector<uint8_t> contents);

  /// Some of this file's bytes, as a file of another name.
  InputFile part(std::filesystem::path path, Bytes bytes) const;

  const std::filesystem::path& path() const { return path_; }
  Bytes bytes() const { return bytes_; }

private:
  std::filesystem::path path_;
  std::shared_ptr<const void> owner_;
  Bytes bytes_;
};

} // namespace r2rscope
