#pragma once

// A capture, laid out as an image is: its bodies get RVAs, runtime functions and a place in the method table. From
// there on, whatever reads an Image reads a capture too.

#include "arch/unwind.h"
#include "base/diagnostics.h"
#include "formats/capture/capture.h"
#include "formats/pdb/portable_pdb.h"
#include "model/method_table.h"
#include "sources/r2r/image_header.h"

#include <cstdint>
#include <span>
#include <vector>

namespace r2rscope {

/// Read-only, and safe to share between threads. The file must outlive it.
class CapturedCode {
public:
  /// A header with no sections, whose `capture` holds the code.
  static ImageHeader read_header(Bytes file, Diagnostics& diagnostics);

  /// Whether this process has read any capture. The JIT folds values into code, and those can be secrets.
  static bool any_was_read();

  const Capture& records() const { return records_; }
  /// By address.
  std::span<const FunctionEntry> functions() const { return functions_; }
  /// One for each body, by address.
  std::span<const Method> methods() const { return methods_; }

  const CapturedBody& body(const Method& method) const { return records_.bodies[body_of_function_[method.function]]; }
  const CapturedMethod& method(const Method& method) const { return records_.method(body(method).method); }
  /// None unless the address is in a body.
  std::optional<Rva> rva_of(uint64_t process_address) const;
  /// Its module and token, with no code.
  Method definition(const CapturedMethod& method) const;
  /// What was kept of the method's PDB.
  void read_source(const CapturedMethod& method, MethodSource& source) const;

private:
  AddressMap lay_out(Diagnostics& diagnostics);
  void add_body(uint32_t index, Rva rva);

  Capture records_;
  std::vector<FunctionEntry> functions_;
  std::vector<uint32_t> body_of_function_;
  std::vector<Method> methods_;
  std::vector<Document> documents_;
};

} // namespace r2rscope
