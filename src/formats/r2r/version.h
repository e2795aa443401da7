#pragma once

// What differs between versions of the format, as named features. This is the only place that compares version
// numbers. The history is in the runtime's readytorun.h and gcinfo.h.

#include "base/text.h"

#include <compare>
#include <cstdint>
#include <string_view>

namespace r2rscope {

struct Version {
  uint16_t major = 0;
  uint16_t minor = 0;

  auto operator<=>(const Version&) const = default;
};

inline Text& operator<<(Text& out, Version version) { return out << version.major << '.' << version.minor; }

/// GC info does not store its version; the image's version implies it.
struct GcFormat {
  /// For display only.
  uint8_t version = 1;
  /// In the header of every target but x86.
  bool has_return_kind = false;
  /// On x86 the return kind came with it, and has stayed.
  bool has_reverse_pinvoke = false;
  /// A safepoint is stored as the return address, not as one byte before it.
  bool exact_safepoints = false;
  /// Code offsets count instruction units, as the code length always has.
  bool scaled_offsets = false;
  bool x86_no_gc_regions = false;
  bool x86_async_flag = false;
};

/// `version` is 1 to 5.
GcFormat gc_format(uint8_t version);

/// How debug info numbers floating-point registers. The older schemes leak the JIT's own numbering.
enum class RegisterNumbering : uint8_t { jit, jit_with_apx, stable };

struct DebugFormat {
  /// Flag bits in each bit-packed bound; 0 if bounds are nibble-coded.
  uint8_t packed_flag_bits = 0;
  /// A first size of 0 announces the six-part header.
  bool fat_header = false;
  /// In the same release's JIT: where the patchpoints that precede a method's debug info count its locals.
  uint8_t patchpoint_count_offset = 8;
  /// Added to a variable's number, so that the special negative ones can be stored.
  uint8_t variable_bias = 4;
  /// A variable's number comes first, and can mark the value that a call returns.
  bool call_results = false;
  RegisterNumbering x64_registers = RegisterNumbering::jit;
  RegisterNumbering arm64_registers = RegisterNumbering::jit;
};

struct Features {
  GcFormat gc = gc_format(1);
  DebugFormat debug;
  /// The manifest has a module index of its own, before those of the assemblies that it lists.
  bool manifest_is_module = false;
  /// Helper 0x40 is the C library's memset, and the managed one has moved.
  bool native_memset_helper = false;
  /// Helper 0x5d tests an unboxed type; it used to allocate arrays.
  bool unbox_type_test_helper = false;
  /// The generics context slot counts from the frame or stack register, not from the caller's stack pointer.
  bool generics_context_in_frame = false;
  /// Windows x86 code has funclets, and an unwind record before its GC info.
  bool windows_x86_funclets = false;
  /// The DeclaringTypeHandle fixup holds a method, not types.
  bool declaring_type_by_method = false;
  /// The inline trees of the same release's JIT say truly where each call is.
  bool jit_reports_call_sites = true;
};

/// For a version newer than any that we know, those of the newest.
Features features_of(Version version);

/// The version of the latest release that we were checked against.
Version newest_known_version();
/// A newer minor version only adds things, so it counts as known.
bool is_known(Version version);
/// Such as `.NET 10`; empty if no release used that major version.
std::string_view release_of(Version version);

} // namespace r2rscope
