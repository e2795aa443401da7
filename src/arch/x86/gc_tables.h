#pragma once

// x86 GC info as it is stored: a byte format that shares nothing with the other targets'. It also stands in for unwind
// codes. The runtime's gcdecoder.cpp and gc_unwind_x86.inl define it, and docs/formats-x86.md is a summary.

#include "base/bytes.h"
#include "formats/r2r/codec/gc_info.h"
#include "formats/r2r/version.h"

#include <r2rscope/register.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace r2rscope::x86 {

constexpr Register ebx{3};
constexpr Register esp{4};
constexpr Register ebp{5};
constexpr Register esi{6};
constexpr Register edi{7};
constexpr uint32_t word_size = 4;

enum class ReturnKind : uint8_t { scalar, object, byref, floating };

struct GcHeader {
  /// Each bit's number is that of the opcode that flips it, from the first such opcode.
  static constexpr uint32_t saves_edi = 1U << 0;
  static constexpr uint32_t saves_esi = 1U << 1;
  static constexpr uint32_t saves_ebx = 1U << 2;
  static constexpr uint32_t saves_ebp = 1U << 3;
  static constexpr uint32_t ebp_frame = 1U << 4;
  static constexpr uint32_t interruptible = 1U << 5;
  static constexpr uint32_t double_aligned = 1U << 6;
  static constexpr uint32_t security_object = 1U << 7;
  static constexpr uint32_t handlers = 1U << 8;
  static constexpr uint32_t localloc = 1U << 9;
  static constexpr uint32_t edit_and_continue = 1U << 10;
  static constexpr uint32_t vararg = 1U << 13;
  static constexpr uint32_t profiler_callbacks = 1U << 14;
  static constexpr uint32_t generics_context = 1U << 17;
  static constexpr uint32_t context_is_method = 1U << 18;
  static constexpr uint32_t all_flags = 0x667ff;

  uint32_t flags = 0;
  uint8_t prolog_size = 0;
  uint8_t epilog_size = 0;
  /// There is one epilog and it ends the method, so its offset is not stored.
  bool epilog_at_end = false;
  ReturnKind return_kind = ReturnKind::scalar;
  bool is_async = false;
  /// Of the arguments that are passed on the stack.
  uint16_t argument_words = 0;
  /// Without the saved registers.
  uint32_t frame_words = 0;
  /// These two count down from ebp in an EBP frame, and otherwise up from esp.
  std::optional<uint32_t> gs_cookie;
  std::optional<uint32_t> reverse_pinvoke_frame;
  /// Where a synchronized method holds its lock. With funclets only its presence has meaning.
  std::optional<OffsetRange> synchronized;

  bool has(uint32_t flag) const { return (flags & flag) != 0; }
  bool operator==(const GcHeader&) const = default;
};

struct FrameSlot {
  /// A multiple of four: from ebp in an EBP frame, and otherwise from esp as it stands after the prolog.
  int32_t offset = 0;
  bool interior = false;
  /// In a lifetime of a method without funclets, this marks `this` instead.
  bool pinned = false;

  bool operator==(const FrameSlot&) const = default;
};

struct Lifetime {
  FrameSlot slot;
  OffsetRange range;

  bool operator==(const Lifetime&) const = default;
};

/// What is live when a call returns, besides the frame's slots.
struct CallSite {
  /// From the lowest bit: edi, esi, ebx and, outside an EBP frame, ebp.
  uint8_t registers = 0;
  uint8_t interior_registers = 0;
  /// Arguments already pushed for an outer call. The lowest bit is the word at esp.
  uint32_t arguments = 0;
  uint32_t interior_arguments = 0;
  /// In place of those two where the stack can be deeper than 32 words: offsets from esp, plus 1 if interior.
  std::vector<uint32_t> listed_arguments;

  bool operator==(const CallSite&) const = default;
};

/// One entry of the pointer table.
struct PointerEvent {
  enum class Kind : uint8_t {
    // Only in interruptible methods.
    register_live,
    register_dead,
    /// `count` words lie under it.
    push_pointer,
    /// The top `count` pointers die, but stay on the stack.
    kill,
    // Not in an EBP frame's table of calls.
    /// `count` words. In an interruptible method they are not pointers.
    push,
    /// `count` words, or as many pointers where only those are recorded. None is a call with nothing live.
    pop,
    // Only in tables of calls.
    /// Outside an EBP frame, it pops `count` words.
    call,
    /// `this` is in `reg` from here on. It has the offset of the entry before it.
    this_register,
  };

  /// The end of the instruction.
  uint32_t offset = 0;
  Kind kind = Kind::call;
  Register reg = Register::none;
  /// These two describe what becomes live or is pushed.
  bool interior = false;
  bool is_this = false;
  uint32_t count = 0;
  CallSite call;

  bool operator==(const PointerEvent&) const = default;
};

struct GcTables {
  uint32_t code_length = 0;
  GcHeader header;
  /// Where each starts, ascending. There are at most four.
  std::vector<uint32_t> epilogs;
  std::vector<OffsetRange> no_gc_regions;
  std::vector<FrameSlot> untracked;
  /// By start.
  std::vector<Lifetime> lifetimes;
  /// By offset.
  std::vector<PointerEvent> events;

  bool operator==(const GcTables&) const = default;
};

uint32_t gc_code_length(Bytes blob);

/// Returns the blob's size.
size_t decode_gc_tables(Bytes blob, const GcFormat& format, GcTables& tables);

/// Makes the JIT's choices wherever the format leaves one. Throws if the format cannot hold a value.
std::vector<uint8_t> encode_gc_tables(const GcTables& tables, const GcFormat& format);

} // namespace r2rscope::x86
