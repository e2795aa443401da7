#pragma once

#include "base/output.h"
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace r2rscope {

class Descriptor;
class InputFile;
class TemporaryName;

/// From now on no OutputFile replaces this file, whatever path leads to it. `-` is what standard input reads.
void protect_input(const std::filesystem::path& path);

/// Says what a file is that must not be replaced, reading on from "this file is". Empty if it may be.
using WriteGuard = std::string_view (*)(const InputFile& existing);

/// A stream, or a file that is replaced whole on `commit` or not at all.
class OutputFile final : public Output {
public:
  /// Standard output.
  OutputFile() : OutputFile("-", nullptr) {}
  /// An empty path or `-` means standard output, and one such as /dev/stderr that stream, wherever it leads. Throws,
  /// as `commit` does, if the file is an input or `guard` spares it. A file that exists keeps its permissions.
  OutputFile(const std::filesystem::path& path, WriteGuard guard);
  OutputFile(const OutputFile&) = delete;
  OutputFile(OutputFile&&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  OutputFile& operator=(OutputFile&&) = delete;
  ~OutputFile() override;

  void write(std::string_view bytes) override;
  bool can_seek() const override { return temporary_ != nullptr; }
  void write_at(uint64_t offset, std::string_view bytes) override;
  void reserve(uint64_t offset, uint64_t size) override;
  /// Only its owner will be able to read the file, whoever could read the one that it replaces.
  void keep_private() { is_private_ = true; }
  void commit();
  bool is_terminal() const;
  bool is_standard_output() const { return is_standard_output_; }

private:
  void require_replaceable() const;
  void set_permissions() const;

  std::string writing_;
  std::filesystem::path destination_;
  WriteGuard guard_;
  bool is_private_ = false;
  bool is_standard_output_ = false;
  /// Null when writing in place, as to a device or a pipe.
  std::unique_ptr<TemporaryName> temporary_;
  std::unique_ptr<Descriptor> descriptor_;
};

} // namespace r2rscope
