// Which method an entry point leads to.
#pragma once

#include "arch/architecture.h"
#include "sources/process/code_heaps.h"
#include "sources/process/published_types.h"

namespace r2rscope {

/// Not shared between threads.
class CallTargets {
public:
  /// The arguments must outlive it.
  CallTargets(const Contract& runtime, PublishedTypes& types, const Target& target);

  /// Through precodes, jump stubs and stubs that count calls. Null if it leads to none.
  const MethodIdentity* method_entered_at(uint64_t entry);
  /// The interface method that a lookup, dispatch or resolve stub finds the implementation of, or null.
  const MethodIdentity* method_dispatched_at(uint64_t entry);

private:
  /// The constants in a stub's first instructions, and where those jump to.
  struct StubOperands {
    std::vector<uint64_t> constants;
    std::vector<uint64_t> targets;
  };

  std::optional<uint64_t> method_starting_at(uint64_t entry);
  std::optional<uint64_t> precompiled_method(uint64_t module, uint64_t entry);
  StubOperands read_stub(uint64_t entry);
  const MethodIdentity* method_of_token(uint64_t token);
  std::unordered_map<uint64_t, uint64_t> find_type_ids();

  const Contract& runtime_;
  PublishedTypes& types_;
  AddressMap nowhere_;
  std::unique_ptr<Disassembler> code_;
  /// Methods by entry point, for each precompiled image.
  std::unordered_map<uint64_t, std::unordered_map<uint64_t, uint64_t>> precompiled_;
  std::optional<std::unordered_map<uint64_t, uint64_t>> types_by_id_;
};

} // namespace r2rscope
