#pragma once

// The IL of the methods that have no PDB, one instruction to a line. It stands in for their source.

#include "base/diagnostics.h"
#include "model/code_source.h"
#include "model/il_printer.h"

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace r2rscope {

/// The name of the image's file, without its folder.
std::string image_name(const CodeSource& image);

/// Safe to share between threads.
class IlListing {
  /// For 32 bytes of a method's IL: those that start an instruction, and how many instructions start before them.
  struct Stride {
    uint32_t starts = 0;
    uint32_t before = 0;
  };

  struct Entry;

public:
  /// One method's lines.
  struct Part {
    /// Of its first instruction.
    uint32_t first_line = 0;
    std::span<const Stride> strides;

    bool empty() const { return strides.empty(); }
    /// Of the instruction that holds an IL offset.
    uint32_t line_of(uint32_t il) const;
  };

  /// Prints the listing, or any run of it, when given the image's methods in order. Not shared between threads.
  class Printer {
  public:
    explicit Printer(const IlListing& listing);

    /// Instances after a method's first print nothing.
    void print(Text& out, const Method& method, Diagnostics& diagnostics);
    /// The listing's end: the methods that a capture has only as inlinees.
    void print_inlinees(Text& out, Diagnostics& diagnostics);

  private:
    void print(Text& out, const Entry& entry, Diagnostics& diagnostics);

    const IlListing& listing_;
    NamePrinter names_;
    IlPrinter il_;
  };

  /// Numbers the lines, and prints nothing yet. `recorded_name` is what line tables are to call the file. The image
  /// must outlive it.
  IlListing(const CodeSource& image, std::string recorded_name, Diagnostics& diagnostics, unsigned jobs = 0);

  const std::string& recorded_name() const { return recorded_name_; }
  bool empty() const { return line_count_ == 0; }
  /// Empty if the method is not listed.
  Part find(const Method& method) const { return part_of(entry_of(method)); }
  /// The same for a method that need not be one of the source's own.
  Part find_inlinee(const Method& definition) const;

private:
  /// The instances of a generic method share one.
  struct Entry {
    const Method* method = nullptr;
    /// Null if the method turns out to have none.
    const uint8_t* code = nullptr;
    uint32_t code_size = 0;
    uint32_t first_stride = 0;
    uint32_t stride_count = 0;
    uint32_t instructions = 0;
    /// 0 if it is not listed.
    uint32_t first_line = 0;
  };

  void choose_methods(Diagnostics& diagnostics);
  uint32_t choose(const Method& method);
  void find_instructions(Entry& entry, std::vector<Stride>& strides, size_t& code_size) const;
  void number_lines(unsigned jobs, Diagnostics& diagnostics);
  const Entry* numbered(uint32_t number) const;
  const Entry* entry_of(const Method& method) const;
  Part part_of(const Entry* entry) const;

  const CodeSource& image_;
  std::string recorded_name_;
  std::vector<Entry> entries_;
  std::vector<Stride> strides_;
  uint32_t line_count_ = 0;
  /// For each of the image's methods: an index into `entries_`, plus one.
  std::vector<uint32_t> entry_of_method_;
  /// The same, by module and then by row.
  std::vector<std::vector<uint32_t>> entry_of_row_;
  /// Those from `first_inlinee_` on in `entries_` are of these.
  std::vector<Method> inlinees_;
  size_t first_inlinee_ = 0;
};

} // namespace r2rscope
