#pragma once

#include "model/references.h"
#include "sources/r2r/conditions.h"
#include "sources/r2r/image.h"

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace r2rscope {

/// Knows an image's import cells, thunks and static fields' data.
class ImageReferences final : public References {
public:
  explicit ImageReferences(const R2rImage& image) : References(image), image_(image) {}

  std::string_view name(Rva rva, bool may_be_code, Diagnostics& diagnostics) override;
  Reference describe(Rva rva, bool may_be_code, NameDetail detail, Diagnostics& diagnostics) override;
  std::optional<CellFixup> fixup_at(Rva rva, bool may_be_code) override;
  bool print_lookup(Text& out, Rva cell, const Method& user) override;
  void print_found_method(Text& out, Rva cell, const Method& user) override;
  bool is_cell(Rva rva) const override { return image_.imports().find(rva).has_value(); }
  size_t cell_count() const override;
  void visit_premises(const Method& method, Diagnostics& diagnostics, const PremiseVisitor& visit) override;
  void visit_common_premises(Diagnostics& diagnostics, const PremiseVisitor& visit) override;

  /// None if the code at the address is not a thunk.
  std::optional<CellIndex> cell_behind_thunk(Rva thunk) { return thunk_at(thunk).cell; }

private:
  struct Thunk {
    std::optional<CellIndex> cell;
    /// Made when it is first asked for.
    std::string name;
  };

  bool never_collects(Rva rva) override;
  Reference describe_data(Rva rva, NameDetail detail) override;
  Reference describe_cell(CellIndex cell, std::string_view before, NameDetail detail, Diagnostics& diagnostics);
  void print_within(Text& out, const Fixup& fixup, const Method& user);
  Thunk& thunk_at(Rva rva);
  std::optional<CellIndex> follow_thunk(Rva thunk);
  std::optional<uint32_t> helper_in(CellIndex cell) const;
  Conditions& conditions() { return conditions_ ? *conditions_ : conditions_.emplace(image_); }
  Premise premise_of(const Condition& condition, Diagnostics& diagnostics);

  const R2rImage& image_;
  std::unique_ptr<Disassembler> disassembler_;
  std::unordered_map<Rva, Thunk> thunks_;
  /// Of what was last described.
  Name name_;
  std::optional<Conditions> conditions_;
};

} // namespace r2rscope
