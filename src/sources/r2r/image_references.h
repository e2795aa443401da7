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
  Reference describe(Rva rva, std::string_view name) override;
  bool is_cell(Rva rva) const override { return image_.imports().find(rva).has_value(); }
  size_t cell_count() const override;
  void visit_premises(const Method& method, Diagnostics& diagnostics, const PremiseVisitor& visit) override;
  void visit_common_premises(Diagnostics& diagnostics, const PremiseVisitor& visit) override;

  /// None if the code at the address is not a thunk.
  std::optional<CellIndex> cell_behind_thunk(Rva thunk);

private:
  struct NamedThunk {
    std::optional<CellIndex> cell;
    std::string name;
  };

  bool never_collects(Rva rva) override;
  std::string data_name(Rva rva) const override;
  Reference describe_cell(CellIndex cell) const;
  std::optional<uint32_t> helper_in(CellIndex cell) const;
  Conditions& conditions() { return conditions_ ? *conditions_ : conditions_.emplace(image_); }
  Premise premise_of(const Condition& condition, Diagnostics& diagnostics) const;

  const R2rImage& image_;
  std::unique_ptr<Disassembler> disassembler_;
  std::unordered_map<Rva, NamedThunk> thunks_;
  std::unordered_map<Rva, bool> never_collects_;
  std::optional<Conditions> conditions_;
};

} // namespace r2rscope
