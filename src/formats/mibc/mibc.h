// The profile that crossgen2's --mibc takes (its MIbcProfileParser.cs): an assembly, perhaps zipped, whose IL is never
// run. `AssemblyDictionary` loads the name and the method of each group. That method loads each profiled method's
// token, then what is known of it, and then pops.
#pragma once

#include "base/diagnostics.h"
#include "formats/metadata/assembly.h"
#include "formats/metadata/signature.h"
#include "formats/r2r/codec/pgo.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace r2rscope {

namespace mibc_word {
constexpr std::string_view dictionary = "AssemblyDictionary";
constexpr std::string_view settings = "MibcConfig";
constexpr std::string_view weight = "ExclusiveWeight";
constexpr std::string_view calls = "WeightedCallData";
constexpr std::string_view records = "InstrumentationDataStart";
constexpr std::string_view records_end = "InstrumentationDataEnd";
} // namespace mibc_word

/// What a profile says of a method besides that it ran.
struct MibcData {
  struct Call {
    Token callee{};
    int32_t weight = 0;
  };

  /// Samples in the method itself.
  double weight = 0;
  std::vector<Call> calls;
  /// A value that is a type or a method is its token, 0 for null, or a small number for one that is not known.
  std::vector<PgoRecord> records;
};

/// None for a handle that is null or not known.
inline std::optional<Token> token_of_mibc_handle(int64_t handle) {
  return std::cmp_greater(handle, max_row) && std::cmp_less_equal(handle, UINT32_MAX)
             ? std::optional(Token{static_cast<uint32_t>(handle)})
             : std::nullopt;
}

struct MibcMethod {
  /// A MemberRef or MethodSpec.
  Token token{};
  uint32_t group = 0;
  /// The IL of its data.
  Bytes data;
};

/// Its own metadata is module 0, and names everything that it refers to. The file must outlive it.
class Mibc final : public AssemblySet {
public:
  static bool is_mibc(const Assembly& assembly);

  /// Throws if the file is no MIBC. A damaged group is a diagnostic.
  Mibc(Bytes file, Diagnostics& diagnostics);

  /// Keys and values, not escaped.
  const std::vector<std::pair<std::string, std::string>>& settings() const { return settings_; }
  /// The assemblies that a group's methods need, the one that defines them first. Not escaped.
  const std::vector<std::vector<std::string>>& groups() const { return groups_; }
  const std::vector<MibcMethod>& methods() const { return methods_; }

  /// `types` is cleared and takes its types, as with the next.
  MemberReference method(Token token, TypeStore& types) const;
  const TypeNode& type(Token token, TypeStore& types) const;
  MibcData data(const MibcMethod& method) const;

  const Assembly* find(ModuleIndex module) const override;
  std::string_view name(ModuleIndex module) const override { return find(module)->metadata().assembly_name(); }

private:
  void count_read(size_t size);
  Bytes code_of(Token method);
  void read_settings(Bytes code);
  void read_dictionary(Bytes code, Diagnostics& diagnostics);
  void read_group(std::string_view name, Bytes code);

  std::vector<uint8_t> unzipped_;
  AddressMap addresses_;
  std::optional<Assembly> assembly_;
  /// Groups could all share one body, or one name.
  size_t unread_bytes_ = 0;
  std::vector<std::pair<std::string, std::string>> settings_;
  std::vector<std::vector<std::string>> groups_;
  std::vector<MibcMethod> methods_;
};

} // namespace r2rscope
