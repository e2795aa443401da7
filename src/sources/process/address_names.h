// What the addresses in the JIT's code are the addresses of. Each guess is checked against the structures that it would
// be part of, since a wrong name is worse than none.
#pragma once

#include "sources/process/address_uses.h"
#include "sources/process/call_targets.h"
#include "sources/process/fields.h"
#include "sources/process/heap_literals.h"
#include "sources/process/mapped_names.h"

namespace r2rscope {

/// Not shared between threads.
class AddressNames {
public:
  /// The arguments must outlive it.
  AddressNames(const Contract& runtime, PublishedTypes& types, const Target& target);

  /// Fills in the body's callees and referents.
  void name_all(CollectedBody& body, std::span<const AddressUse> uses);

private:
  using Guess = std::optional<Referent>;

  const Referent& name(uint64_t address);
  Guess as_helper(uint64_t address);
  Guess as_static(uint64_t address);
  Guess as_code(uint64_t address);
  Guess as_type(uint64_t address);
  Guess as_method(uint64_t address);
  Guess as_field(uint64_t address);
  Guess as_module(uint64_t address);
  Guess as_object(uint64_t address);
  Guess as_part_of_method(uint64_t address);
  Guess as_cell_of_code(uint64_t address);
  Guess as_cell_of_object(uint64_t address);
  Guess as_part_of_file(uint64_t address);
  /// For what only the helper that takes it tells.
  Guess as_argument(uint64_t address, std::string_view helper);
  Guess as_profile_data(uint64_t address);

  std::string type_name(uint64_t type);
  std::string field_name(uint64_t type, Token field);
  Guess callee(const MethodIdentity* method, std::string_view prefix = {});

  const Contract& runtime_;
  PublishedTypes& types_;
  IdentityPrinter printer_;
  CallTargets calls_;
  HeapLiterals literals_;
  MappedNames files_;
  std::map<uint64_t, std::string> helpers_;
  /// The helpers that are written in C#.
  std::map<const MethodIdentity*, std::string_view> managed_helpers_;
  /// The P/Invokes that were seen, by the words of their descriptors.
  std::unordered_map<uint64_t, std::string> natives_;
  std::map<uint64_t, StaticPlace> statics_;
  /// The names of the blocks of profile data that were found, by address.
  std::map<uint64_t, std::string> profiles_;
  std::unordered_map<uint64_t, Referent> known_;
};

} // namespace r2rscope
