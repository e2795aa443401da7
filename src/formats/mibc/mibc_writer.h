#pragma once

#include "formats/mibc/mibc.h"
#include "formats/mibc/reference_writer.h"

#include <map>

namespace r2rscope {

/// Stands for a type or method that a record counted and that cannot be named.
constexpr int64_t unknown_mibc_handle = 1;

/// What is added must outlive it.
class MibcWriter {
public:
  /// Gives the tokens for `data`.
  ReferenceWriter& references() { return references_; }

  /// A method that was added before has its data merged.
  void add(const AssemblySet& source, const MemberReference& method, const TypeStore& types, MibcData data = {});
  void add(const Mibc& profile, Diagnostics& diagnostics);

  size_t method_count() const { return places_.size(); }

  /// Once only.
  std::vector<uint8_t> finish();

private:
  using Group = std::vector<std::pair<Token, MibcData>>;

  void write_data(ByteWriter& code, const MibcData& data);
  void load_text(ByteWriter& code, std::string_view text);
  Token add_global_method(std::string_view name, const ByteWriter& code);

  ReferenceWriter references_;
  /// By name.
  std::map<std::string, Group> groups_;
  std::map<Token, std::pair<Group*, size_t>> places_;
  ByteWriter bodies_;
};

} // namespace r2rscope
