// Where the runtime keeps code: its ExecutionManager contract.
#pragma once

#include "base/diagnostics.h"
#include "sources/process/contract.h"

namespace r2rscope {

/// A range of addresses that the runtime runs code from.
struct CodeSection {
  uint64_t start = 0;
  uint64_t end = 0;
  /// One of these three is set: the node of a heap of the JIT's code, a precompiled module, or a list of small stubs.
  uint64_t heap = 0;
  uint64_t module = 0;
  bool holds_stubs = false;
  bool is_collectible = false;
  /// Of a list of stubs, where the runtime says.
  uint32_t stub_kind = 0;
};

/// A piece of a code heap.
struct CodeBlock {
  uint64_t start = 0;
  /// The address of a body's header, or the kind of a block of stubs.
  uint64_t header = 0;
  bool is_stubs = false;
};

std::optional<CodeSection> code_section_at(const Contract& runtime, uint64_t address);

/// The last block that starts at or before the address. It may have ended before.
std::optional<CodeBlock> code_block_before(const Contract& runtime, uint64_t address);

/// Those of every heap, by address. What cannot be read is left out, with a diagnostic.
std::vector<CodeBlock> all_code_blocks(const Contract& runtime, Diagnostics& diagnostics);

} // namespace r2rscope
