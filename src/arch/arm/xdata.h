#pragma once

// Windows' unwind records for Arm64 and Arm32 (".xdata" in Microsoft's "ARM64 exception handling" and "ARM exception
// handling"), which images for every system use. The two differ in their operations and in the place of a few fields.
// Each operation stands for one instruction, so a code's place is found by counting. The JIT's unwindarm.cpp writes
// them.

#include "arch/unwind.h"
#include "base/bytes.h"

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace r2rscope::arm {

/// An operation is stored most significant byte first: its opcode, a register field, then a value field.
struct OpFormat {
  std::string_view name;
  uint8_t size = 1;
  /// With both fields zero.
  uint32_t opcode = 0;
  uint8_t register_bits = 0;
  uint8_t value_bits = 0;
  /// The value is (field + bias) * unit.
  uint8_t unit = 1;
  uint8_t bias = 0;
  /// Of the instruction that it stands for; 0 if there is none.
  uint8_t instruction_size = 4;
  /// `last` ends a prolog or an epilog, and `inherit` ends a fragment's own part of the prolog.
  enum class Ending : uint8_t { none, last, inherit } ending = Ending::none;
};

struct Operation {
  /// An index into the target's formats: an arm64::UnwindOp or an arm32::UnwindOp.
  uint8_t op = 0;
  /// The register field as stored: a number, a range or a mask.
  uint16_t registers = 0;
  /// A size or an offset, in bytes.
  uint32_t value = 0;

  bool operator==(const Operation&) const = default;
};

struct EpilogScope {
  static constexpr uint8_t always = 14;

  /// In bytes, from the start of the function.
  uint32_t start = 0;
  /// An index into the operations.
  uint32_t first_operation = 0;
  /// Only Arm32 stores one.
  uint8_t condition = always;

  bool operator==(const EpilogScope&) const = default;
};

struct Xdata {
  /// In bytes.
  uint32_t function_size = 0;
  /// Arm32's F bit: the prolog ran in an earlier fragment. Arm64 says so with an operation.
  bool is_fragment = false;
  /// The counts are in a second word. They must be if they do not fit the first.
  bool is_extended = false;
  /// The E bit: in place of scopes, the first operation of one epilog that ends the function.
  std::optional<uint32_t> final_epilog;
  std::vector<EpilogScope> scopes;
  /// The prolog's, last instruction first; then those that epilogs do not share with it; then ends, to fill a word.
  std::vector<Operation> operations;
  std::optional<Rva> personality;

  bool operator==(const Xdata&) const = default;
};

struct XdataFormat {
  /// Lengths and offsets count these.
  uint8_t code_unit = 4;
  /// The F bit and the scopes' conditions, which push the fields above them up.
  bool has_thumb_fields = false;
  std::span<const OpFormat> ops;
  /// Says what an operation does. `earlier` is the code of the instruction before it in a prolog, or null.
  void (*explain)(const Operation& operation, const UnwindCode* earlier, UnwindCode& code) = nullptr;
};

uint32_t xdata_function_size(Bytes record, const XdataFormat& format);
Xdata decode_xdata(Bytes record, const XdataFormat& format);
/// Throws an Error if the format cannot hold a value.
std::vector<uint8_t> encode_xdata(const Xdata& xdata, const XdataFormat& format);

/// Puts each operation on its instruction. Errors name `record`.
Unwind describe(const Xdata& xdata, const XdataFormat& format, Bytes record);

} // namespace r2rscope::arm
