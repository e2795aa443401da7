#pragma once

// What the runtime's events say of the code that it compiled (its ClrEtwAll.man and eventtrace.cpp). Methods, types
// and modules are known by their addresses in the process.

#include "formats/capture/capture.h"
#include "formats/metadata/metadata.h"
#include "formats/nettrace/nettrace.h"

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace r2rscope {

/// The providers, keywords and levels that give the events below, as DOTNET_EventPipeConfig takes them.
constexpr std::string_view runtime_event_config =
    "Microsoft-Windows-DotNETRuntime:0x14001080018:5,Microsoft-Windows-DotNETRuntimePrivate:0x40000:5";

struct LoadedModule {
  /// A bare name if it was not loaded from a file of its own.
  std::string path;
  /// Zero if it has no PDB.
  Guid pdb;
  /// It was made by Reflection.Emit.
  bool is_dynamic = false;
  /// The runtime took it for a ReadyToRun image. A condition of the image may yet have failed.
  bool uses_precompiled_code = false;
  uint64_t thread = 0;
  uint64_t time = 0;
};

struct LoadedType {
  uint64_t module = 0;
  Token token{};
  uint8_t element = 0;
  /// Of an array; otherwise 0.
  uint8_t rank = 0;
  std::string name;
  /// Generic arguments, or the type of an element.
  std::vector<uint64_t> arguments;
};

struct LoadedMethod {
  uint64_t type = 0;
  Token token{};
  std::vector<uint64_t> arguments;
  /// No event tells this.
  bool is_async_variant = false;
};

/// A node of an inline tree, as the JIT reported it. Links are indices, and 0 is none.
struct ReportedInline {
  uint64_t method = 0;
  uint32_t call = 0;
  uint32_t child = 0;
  uint32_t sibling = 0;
};

struct CompiledBody {
  uint64_t method = 0;
  uint64_t address = 0;
  uint32_t size = 0;
  /// In the JIT's words.
  std::string_view tier;
  /// A stub, or a DynamicMethod. It is in no assembly's metadata.
  bool is_dynamic = false;
  /// In the runtime's notation.
  std::string type;
  std::string name;
  std::string signature;
  /// In pre-order. Empty if the runtime gave none, or we cannot read it.
  std::vector<ReportedInline> inlines;
  std::vector<CapturedMapping> mappings;
};

/// Times are in nanoseconds of Linux's monotonic clock.
struct TimedCompilation {
  /// Without its inline tree.
  CompiledBody body;
  uint64_t module = 0;
  uint64_t thread = 0;
  uint64_t start = 0;
  /// Less that of any compilation that this one set off.
  uint64_t duration = 0;
  /// The method has precompiled code, but one of its fixups failed.
  bool was_rejected = false;
  /// The method had code already, precompiled or not.
  bool is_later_version = false;
};

struct RuntimeEvents {
  static RuntimeEvents read(const Nettrace& trace);

  /// In the order of loading.
  std::vector<std::pair<uint64_t, LoadedModule>> modules;
  std::unordered_map<uint64_t, LoadedType> types;
  std::unordered_map<uint64_t, LoadedMethod> methods;
  /// Those still loaded, by address.
  std::map<uint64_t, CompiledBody> bodies;
  size_t unloaded_bodies = 0;
  /// All, in the order that they ended.
  std::vector<TimedCompilation> compilations;
  /// The trace has its end, and lost nothing.
  bool is_complete = false;
};

} // namespace r2rscope
