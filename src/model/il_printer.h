#pragma once

#include "formats/metadata/il_body.h"
#include "model/name_printer.h"

#include <memory>
#include <vector>

namespace r2rscope {

/// Prints IL, naming what its tokens stand for as the listing does. Not shared between threads.
class IlPrinter {
public:
  explicit IlPrinter(const AssemblySet& assemblies, NameDetail detail = NameDetail::none)
      : assemblies_(&assemblies), detail_(detail), names_(assemblies) {}

  /// Names the MethodDef whose IL follows. Throws if its assembly is missing.
  void start(ModuleIndex module, Token method);

  /// `callvirt System.String.Trim()`, without the offset.
  void instruction(Text& out, const IlInstruction& instruction);
  /// The same for the instruction at an offset. Returns where it ends.
  uint32_t instruction(Text& out, const IlBody& body, uint32_t offset) {
    // Half of all instructions are one byte.
    if (const auto first = body.code.read<uint8_t>(offset);
        simple_il_sizes[first] == 1 && opcode_spans_[first].size > 0) {
      out.append(opcode_names_, opcode_spans_[first]);
      return offset + 1;
    }
    const IlInstruction whole = body.instruction_at(offset);
    instruction(out, whole);
    return whole.end();
  }
  /// A type, method, field, string or call-site signature. If the printer's detail found ordinals in it, returns its
  /// name, which lasts until the next call; otherwise null.
  const Name* token(Text& out, Token token);
  /// Such as a local's. Generic parameters have the names that the method gives them.
  void type(Text& out, const TypeNode& type) { names_.type(out, type); }
  void type(Name& name, const TypeNode& type) { names_.type(name, type, detail_); }

private:
  /// Naming a token costs far more than the rest of an instruction, and most are named many times.
  struct KnownToken {
    Token token{};
    ModuleIndex module{};
    Token scope{};
    TextSpan name;
    std::unique_ptr<const Name> numbered;
  };

  void name_token(Name& name, Token token);
  void member(Name& name, Token token);
  void call_site(Name& name, Token token);

  const AssemblySet* assemblies_;
  NameDetail detail_;
  const Assembly* assembly_ = nullptr;
  ModuleIndex module_{};
  NamePrinter names_;
  TypeStore types_;
  Name scratch_;
  /// A newer token takes the place of an older one that hashes alike.
  std::vector<KnownToken> known_;
  Text known_names_;
  /// Pieces of a Text are copied without a branch on their length.
  Text opcode_names_;
  std::array<TextSpan, il_opcode_slots> opcode_spans_{};
};

} // namespace r2rscope
