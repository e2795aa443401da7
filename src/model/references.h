#pragma once

#include "arch/disassembler.h"
#include "base/diagnostics.h"
#include "base/interface.h"
#include "formats/r2r/codec/fixup.h"
#include "model/method_reader.h"

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace r2rscope {

struct Reference {
  ReferenceKind kind = ReferenceKind::other;
  /// What `References::name` gives, numbered or whole. Null if it has no name. If it mentions a method or a field, the
  /// owner and the member are that one's.
  const Name* name = nullptr;
  /// A string's UTF-16, or a field's data.
  Bytes contents;
};

struct CellFixup {
  Fixup fixup;
  /// Calling the cell calls its method. Otherwise that gives the method's address.
  bool is_call_site = false;
};

/// Something that the runtime checks before it uses code.
struct Premise {
  /// Numbered.
  const Name* name = nullptr;
  /// The IL that must still be the same, if that is the check.
  Bytes il;
};

using PremiseVisitor = std::function<void(const Premise&)>;

/// Names and describes what code refers to. Not shared between threads.
class References : public Interface {
public:
  explicit References(const CodeSource& source) : source_(source), methods_(source) {}

  /// Escaped, and empty if the address has none. Nothing marks a thunk, so an address is taken for one only if it
  /// `may_be_code`. Lasts as long as this object.
  virtual std::string_view name(Rva rva, bool may_be_code, Diagnostics& diagnostics);
  /// The same, with what else is known of it. Lasts until the next call. `detail` is `numbered` at least.
  virtual Reference describe(Rva rva, bool may_be_code, NameDetail detail, Diagnostics& diagnostics);
  /// Of a cell, or of the one behind a thunk. None for any other place, and for a kind that we do not know.
  virtual std::optional<CellFixup> fixup_at(Rva /*rva*/, bool /*may_be_code*/) { return std::nullopt; }
  /// Appends the name of a cell as one method has it: where it is a look-up in a generic dictionary, that method's
  /// generic parameters have their names. Returns false, and appends nothing, for any other place.
  virtual bool print_lookup(Text& /*out*/, Rva /*cell*/, const Method& /*user*/) { return false; }
  /// Appends the name of the method whose address a cell gives.
  virtual void print_found_method(Text& /*out*/, Rva /*cell*/, const Method& /*user*/) {}

  /// Whether the runtime fills this place in, so that its stored bytes mean nothing.
  virtual bool is_cell(Rva /*rva*/) const { return false; }
  virtual size_t cell_count() const { return 0; }
  /// Whether an instruction is a call during which the collector can run.
  bool may_collect(const Disassembler& code, const Instruction& instruction) {
    return code.form(instruction).flow == Flow::call &&
           (instruction.use == TargetUse::none || !never_collects(instruction.target));
  }

  virtual void visit_premises(const Method& /*method*/, Diagnostics& /*diagnostics*/, const PremiseVisitor& /*visit*/) {
  }
  /// Those of all the source's code.
  virtual void visit_common_premises(Diagnostics& /*diagnostics*/, const PremiseVisitor& /*visit*/) {}

private:
  /// Whether this leads to a helper whose calls are not safepoints.
  virtual bool never_collects(Rva /*rva*/) { return false; }
  /// For an address that is in no function.
  virtual Reference describe_data(Rva /*rva*/, NameDetail /*detail*/) { return {}; }
  Reference describe_place(Rva rva, NameDetail detail, Diagnostics& diagnostics);
  Reference describe_code(uint32_t function, Rva rva, NameDetail detail);

  const CodeSource& source_;
  MethodReader methods_;
  Name within_method_;
  std::unordered_map<Rva, std::string> names_;
};

} // namespace r2rscope
