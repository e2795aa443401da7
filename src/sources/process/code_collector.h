// Copies the JIT's code out of a process or a dump, with all that its names need.
#pragma once

#include "sources/process/cached_memory.h"
#include "sources/process/code_heaps.h"
#include "sources/process/collected_body.h"
#include "sources/process/method_records.h"
#include "sources/process/mibc_record.h"
#include "sources/process/published_types.h"

#include <deque>

namespace r2rscope {

/// Not shared between threads.
class CodeCollector {
public:
  /// From the runtime's own structures. Throws unless the process runs .NET 10 or later, and has loaded its core
  /// library. `process` must outlive it.
  explicit CodeCollector(const AddressSpace& process);
  /// With the runtime's events, which are all that tells of .NET 8 and 9, and the listing that its JIT wrote. The
  /// listing must outlive it.
  CodeCollector(const AddressSpace& process, const Nettrace& trace, Bytes jit_listing);

  const Target& target() const { return target_; }
  TypeSystem& types() { return *types_; }
  /// Empty unless the process was traced.
  const RuntimeEvents& events() const { return events_; }
  /// Null before .NET 10.
  const Contract* contract() const { return runtime_.get(); }

  /// The body that holds an address now, or null. It is copied when it is first seen and lasts as long as this
  /// object, and is another one if the address was used again.
  const CollectedBody* body_at(uint64_t address);
  /// What kind of stub of the runtime's holds an address; empty if none does.
  std::string stub_at(uint64_t address);
  /// All that the process holds now, by address.
  std::vector<const CollectedBody*> all_bodies();
  /// What the last call of that had to leave out, in sentences.
  const std::vector<std::string>& unread() const { return walk_gaps_; }

  /// Names what the code of these bodies calls and refers to, which needs the process.
  void name_addresses(std::span<const CollectedBody* const> bodies);

  /// What a capture of these bodies lacks, in sentences.
  std::vector<std::string> gaps(std::span<const CollectedBody* const> bodies) const;
  /// Writes the runtime, the modules, the gaps, and these bodies in this order. It does not need the process. The
  /// result writes further methods. With `derives_calls`, inlined calls are found in the IL on any runtime.
  std::unique_ptr<MethodRecords> write(std::span<const CollectedBody* const> bodies, CaptureWriter& writer,
                                       bool derives_calls = false);

private:
  bool is_traced() const { return !events_.modules.empty(); }
  void use_contract();
  void read_core_library();
  void refresh();
  const CollectedBody* collect(uint64_t start);
  CollectedBody read_body(uint64_t start, const CodeHeader& header, const CompiledBody* reported);
  void identify_inlinees(CollectedBody& body);
  std::string_view tier_of(const CollectedBody& body);
  const CompiledBody* event_of(uint64_t start, uint64_t handle) const;

  CachedMemory memory_;
  std::unique_ptr<const Contract> runtime_;
  RuntimeEvents events_;
  Bytes listing_;
  std::unique_ptr<TypeSystem> types_;
  /// The same, if there is a contract.
  PublishedTypes* published_ = nullptr;
  CapturedRuntime record_;
  std::string release_;
  Target target_;
  MibcRecord mibc_;
  std::deque<CollectedBody> bodies_;
  /// The last that was seen at each address.
  std::map<uint64_t, CollectedBody*> by_address_;
  /// Of the run, and of the last `all_bodies`.
  std::vector<std::string> trace_gaps_;
  std::vector<std::string> walk_gaps_;
};

} // namespace r2rscope
