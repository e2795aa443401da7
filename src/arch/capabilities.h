#pragma once

// What a target can do. Each is an interface of its own, so that a target need not have them all.

#include "arch/disassembler.h"
#include "arch/frame.h"
#include "arch/unwind.h"
#include "base/address_map.h"
#include "base/interface.h"
#include "formats/r2r/codec/gc_info.h"
#include "formats/r2r/codec/round_trip.h"
#include "formats/r2r/header.h"
#include "formats/r2r/version.h"
#include <cstdint>
#include <memory>
#include <r2rscope/register.h>
#include <span>
#include <string_view>

namespace r2rscope {

class AddressFilter;
class NativeAbi;
struct Target;

class InstructionSupport : public Interface {
public:
  /// `addresses` must outlive it.
  virtual std::unique_ptr<Disassembler> make_disassembler(const AddressMap& addresses,
                                                          const DisassemblerOptions& options) const = 0;
  /// False only if no instruction of the code refers to an address in the filter. It is far quicker than decoding.
  virtual bool may_refer_to(const CodeRange& /*code*/, const AddressMap& /*addresses*/,
                            const AddressFilter& /*filter*/) const {
    return true;
  }
};

class UnwindSupport : public Interface {
public:
  /// `entry` is one entry of the RuntimeFunctions section.
  virtual FunctionEntry read_function(Bytes entry, const AddressMap& addresses, const Target& target) const = 0;
  virtual Unwind decode_unwind(Bytes record, const Target& target) const = 0;
  /// It need not notice damage to the codes.
  virtual UnwindExtent measure_unwind(Bytes record, const Target& target) const;
  /// Moves codes onto their instructions, where a compiler is known to write records that misplace them.
  virtual void fit_unwind_to_code(Bytes /*code*/, Unwind& /*unwind*/) const {}
  /// Decodes exactly one record, and encodes its values again.
  virtual RoundTrip round_trip_unwind(Bytes record, const Target& target) const = 0;
};

class GcSupport : public Interface {
public:
  virtual void decode_gc(Bytes blob, const Target& target, GcInfo& info) const = 0;
  /// `original` is the blob that `info` was decoded from, which gives the header. Throws on x86, whose tables hold
  /// more than a GcInfo does.
  virtual std::vector<uint8_t> encode_gc(const GcInfo& info, Bytes original, const Target& target) const;
  /// The code length alone, which says which functions a method owns.
  virtual uint32_t gc_code_length(Bytes blob, const Target& target) const = 0;
  /// Decodes exactly one blob, and encodes its values again.
  virtual RoundTrip round_trip_gc(Bytes blob, const Target& target) const = 0;
};

/// What prologs do, for checking them and for native tools.
class FrameSupport : public Interface {
public:
  /// `instruction` is exactly one, and `pending` lasts for one prolog.
  virtual FrameStep frame_step(Bytes instruction, PendingSizes& pending) const = 0;
  /// None where unwind codes describe the frame.
  virtual std::optional<DeclaredFrame> declared_frame(Bytes /*gc_blob*/, const Target& /*target*/) const { return {}; }
  virtual const NativeAbi& native_abi() const = 0;
};

/// Null for each that a target lacks.
struct Capabilities {
  const InstructionSupport* instructions = nullptr;
  const UnwindSupport* unwinding = nullptr;
  const GcSupport* gc = nullptr;
  const FrameSupport* frames = nullptr;
};

} // namespace r2rscope
