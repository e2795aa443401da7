#pragma once

// The IL of the precompiled methods that have no PDB, one instruction to a line. It stands in for their source.

#include "base/diagnostics.h"
#include "base/output_file.h"
#include "image/image.h"

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace r2rscope {

/// The name of the image's file, without its folder.
std::string image_name(const Image& image);

/// Safe to share between threads.
class IlListing {
public:
  /// One method's lines.
  struct Part {
    /// Of its first instruction.
    uint32_t first_line = 0;
    std::span<const uint32_t> offsets;

    bool empty() const { return offsets.empty(); }
    /// Of the instruction that holds an IL offset.
    uint32_t line_of(uint32_t il) const;
  };

  /// Numbers the lines, and prints nothing yet. `recorded_name` is what line tables are to call the file. The image
  /// must outlive it.
  IlListing(const Image& image, std::string recorded_name, Diagnostics& diagnostics, unsigned jobs = 0);

  const std::string& recorded_name() const { return recorded_name_; }
  bool empty() const { return entries_.empty(); }
  /// Empty if the method is not listed.
  Part find(const Method& method) const;
  void write(Output& out, unsigned jobs, Diagnostics& diagnostics) const;

private:
  /// The instances of a generic method share one.
  struct Entry {
    const Method* method = nullptr;
    Bytes code;
    /// Its part of `offsets_`.
    uint32_t first = 0;
    uint32_t count = 0;
  };

  class Printer;

  void add(const Method& method);
  void find_instructions(unsigned jobs, Diagnostics& diagnostics);

  const Image& image_;
  std::string recorded_name_;
  std::vector<Entry> entries_;
  size_t code_size_ = 0;
  std::vector<uint32_t> offsets_;
  /// By module and then by row: an index into `entries_`, plus one.
  std::vector<std::vector<uint32_t>> entry_of_row_;
  /// The same, for each of the image's methods.
  std::vector<uint32_t> entry_of_method_;
};

} // namespace r2rscope
