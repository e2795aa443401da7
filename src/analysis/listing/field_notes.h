#pragma once

#include "analysis/listing/listing.h"
#include "analysis/values/value_flow.h"

namespace r2rscope {

/// Says what each instruction reads, calls or checks, as the source would.
class FieldNotes {
public:
  FieldNotes(const CodeSource& image, References& references)
      : architecture_(image.architecture()), references_(references), flow_(image, references) {}

  /// False if nothing can be said of the method. The rest is only for one of which something can.
  bool start(const MethodBody& body, const Disassembler& code);
  bool is_lookup(Rva target) { return flow_.is_lookup(target); }
  /// Adds the lines that sum the method up, and give the types of its locals that have no names.
  void note_head(Listing& listing);
  /// `index` is that of the line's instruction.
  void annotate(Text& out, Separator& separator, size_t index, Line& line) {
    if (flow_.facts()[index].purpose != Purpose::none) {
      describe(out, separator, static_cast<uint32_t>(index), line);
    }
  }

private:
  void note_locals(Listing& listing);
  void describe(Text& out, Separator& separator, uint32_t index, Line& line);
  void print_accesses(Text& out, Separator& separator, uint32_t index) const;
  void print_value(Text& out, const Value& value, unsigned depth) const;
  void print_access(Text& out, const FieldAccess& access, Register index, unsigned depth) const;

  const Architecture& architecture_;
  References& references_;
  ValueFlow flow_;
  const MethodBody* body_ = nullptr;
  std::vector<std::pair<int32_t, size_t>> locals_;
};

} // namespace r2rscope
