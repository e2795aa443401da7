// Checks the layout of types, and the names that following values gives, against what others say.
//
//   check_fields layouts IMAGE FOLDER...   reads the lines of programs/FieldOffsets.cs
//   check_fields names IMAGE...            compares with each image's GC info and IL
//
// Prints each disagreement, and then a line of counts. It is a program of its own because it goes through millions of
// instructions, and asks what no command shows.

#include "analysis/values/value_flow.h"
#include "model/method_reader.h"
#include "sources/input/input.h"
#include "sources/r2r/image.h"

#include <iostream>
#include <map>
#include <set>
#include <sstream>

namespace r2rscope {
namespace {

using Counts = std::map<std::string, size_t>;

/// `element NUMBER`, `vector TYPE`, or `ASSEMBLY TOKEN COUNT TYPE...`.
const Type& read_type(std::istream& words, TypeLoader& types) {
  std::string first;
  uint32_t number = 0;
  words >> first;
  if (first == "vector") {
    return types.vector_of(read_type(words, types));
  }
  words >> number;
  if (first == "element") {
    return types.built_in(static_cast<Element>(number));
  }
  size_t count = 0;
  words >> count;
  std::vector<const Type*> arguments;
  while (arguments.size() < count) {
    arguments.push_back(&read_type(words, types));
  }
  TypeAssembly* assembly = types.assemblies().named(first);
  return assembly != nullptr ? types.instance(types.resolve(*assembly, Token{number}, {}), arguments) : types.unknown();
}

void check_layouts(const CodeSource& image, Counts& counts) {
  TypeLoader types(image);
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream words(line);
    const Type& type = read_type(words, types);
    ++counts["types"];
    int block = 0;
    uint32_t offset = 0;
    bool is_unknown = false;
    for (std::string name; words >> block >> offset >> name;) {
      const FieldLayout* layout =
          block < 0 ? types.layout_of(type) : types.statics_of(type, static_cast<StaticBlock>(block));
      is_unknown = is_unknown || layout == nullptr;
      if (layout == nullptr) {
        continue;
      }
      ++counts["fields"];
      const auto found = std::ranges::find(layout->fields, name, &TypeField::name);
      if (found == layout->fields.end() || found->offset != offset) {
        ++counts["wrong"];
        Text text;
        print_short_name(text, type);
        std::cout << "wrong " << text.view() << '.' << name << ": block " << block << ", " << offset << " and not "
                  << (found != layout->fields.end() ? found->offset : 0) << '\n';
      }
    }
    if (is_unknown) {
      ++counts["unknown types"];
      Text text;
      print_short_name(text, type);
      std::cout << "unknown " << text.view() << '\n';
    }
  }
}

class NameCheck {
public:
  NameCheck(const R2rImage& image, Counts& counts)
      : image_(image), counts_(counts), abi_(ManagedAbi::of(image.target())), reader_(image),
        references_(image.make_references()), flow_(image, *references_),
        code_(image.architecture().instructions().make_disassembler(image.addresses(), {})) {}

  void run() {
    for (const Method& method : image_.methods().all()) {
      const MethodBody* body = reader_.read(method, {.fixups = false}, Diagnostics::unreported());
      std::vector<CodeRange> ranges;
      ranges.reserve(body->functions.size());
      for (const Function& function : body->functions) {
        ranges.push_back({function.rva, function.code});
      }
      code_->decode(ranges);
      has_facts_ = succeeds([&] { flow_.follow(*body, *code_); });
      counts_["methods not followed"] += has_facts_ ? 0 : 1;
      count_named(*body);
      if (has_facts_ && image_.originals().il(method)) {
        check_against_il(*body);
      }
    }
  }

private:
  bool is_named(size_t index) const {
    const InstructionFacts facts = has_facts_ ? flow_.facts()[index] : InstructionFacts{};
    return facts.purpose != Purpose::none && (facts.purpose != Purpose::pointer_call || facts.accesses > 0);
  }

  static RegisterSet reference_in(const GcSlot& slot) {
    return slot.base == GcSlot::Base::reg && !slot.interior ? set_of(slot.reg) : 0;
  }

  /// Where the collector can stop anywhere, GC info knows every register. Elsewhere it knows them where a call returns,
  /// and that holds until they are written or control can come from elsewhere.
  void count_named(const MethodBody& body) {
    const GcInfo& gc = body.gc;
    CodeBlocks blocks;
    blocks.find(body, *code_);
    auto transition = gc.transitions.begin();
    RegisterSet interruptible = 0;
    for (const CodeBlock& block : blocks.all()) {
      RegisterSet since_call = 0;
      uint32_t offset = block.offset;
      for (uint32_t index = block.first; index < block.end; ++index) {
        const InstructionForm& form = code_->form(code_->instructions()[index]);
        for (; transition != gc.transitions.end() && transition->offset <= offset; ++transition) {
          const RegisterSet reg = reference_in(gc.slots[transition->slot]);
          interruptible = transition->live ? interruptible | reg : interruptible & ~reg;
        }
        since_call |= index > block.first ? references_at_safepoint(gc, offset) : 0;
        const bool is_interruptible =
            std::ranges::any_of(gc.interruptible, [&](const OffsetRange& each) { return each.contains(offset); });
        const RegisterSet written = count_instruction(body, index, is_interruptible ? interruptible : since_call);
        since_call &= form.flow == Flow::call ? 0 : ~written;
        offset += form.size;
      }
    }
  }

  static RegisterSet references_at_safepoint(const GcInfo& gc, uint32_t offset) {
    RegisterSet references = 0;
    if (const auto point = std::ranges::lower_bound(gc.safepoints, offset, {}, &Safepoint::offset);
        point != gc.safepoints.end() && point->offset == offset) {
      for (const uint32_t slot : gc.live_at(*point)) {
        references |= reference_in(gc.slots[slot]);
      }
    }
    return references;
  }

  /// Gives the registers that the instruction writes.
  RegisterSet count_instruction(const MethodBody& body, size_t index, RegisterSet references) {
    const Instruction& instruction = code_->instructions()[index];
    const InstructionForm& form = code_->form(instruction);
    const Operation operation =
        form.flow < Flow::undecoded && !form.is_padding
            ? abi_.read_operation(image_.addresses().find(instruction.rva).clip(0, form.size).span(), form)
            : Operation{};
    if (operation.size > 0 && (set_of(operation.sum.base) & references) != 0) {
      count(body, index, "operands");
    }
    // A call through a cell of the method's own has its name without any of this.
    if (form.flow == Flow::call && instruction.use == TargetUse::none && !is_of_cell(index)) {
      count(body, index, "calls");
    }
    return operation.writes;
  }

  bool is_of_cell(size_t index) const { return has_facts_ && flow_.facts()[index].purpose < Purpose::call; }

  void count(const MethodBody& body, size_t index, const std::string& what) {
    ++counts_[what];
    counts_["named " + what] += is_named(index) ? 1U : 0U;
    if (!is_named(index)) {
      std::cout << concat("unnamed ", what, ' ', code_->instructions()[index].rva, ' ', body.name.view(), '\n');
    }
  }

  /// Also through the methods that are never listed as inlined, since they can never change.
  void add_used_fields(ModuleIndex module, Token method, std::set<std::string>& used, unsigned depth = 0) const {
    const Assembly* assembly = image_.modules().find(module);
    const std::optional<IlBody> il = assembly != nullptr ? image_.originals().stored_il(module, method) : std::nullopt;
    for (const IlInstruction& instruction : il ? il->instructions() : std::vector<IlInstruction>()) {
      if (instruction.opcode->operand == IlOperand::field) {
        used.emplace(assembly->member_name(instruction.token()));
      } else if (instruction.opcode->operand == IlOperand::method && depth < 3 &&
                 table_of(instruction.token()) == Table::method_def &&
                 assembly->has_attribute(instruction.token(), "System.Runtime.Versioning.NonVersionableAttribute")) {
        add_used_fields(module, instruction.token(), used, depth + 1);
      }
    }
  }

  /// A struct's fields are also copied without being named, so only those of classes are checked.
  void check_against_il(const MethodBody& body) {
    std::set<std::string> used;
    add_used_fields(body.module, body.token, used);
    for (const Inlinees::Entry& entry : image_.inlinees().of(body.module, body.token)) {
      const Fixup inlinee = read_inlined_method(entry.inlinee, entry.module, image_.imports());
      if (table_of(inlinee.member.token) == Table::method_def) {
        add_used_fields(inlinee.member.module, inlinee.member.token, used);
      }
    }
    const Assembly* own = image_.modules().find(body.module);
    for (uint32_t index = 0; index < flow_.facts().size(); ++index) {
      const InstructionFacts& facts = flow_.facts()[index];
      const bool may_be_of_class = facts.accesses > 0 && facts.purpose == Purpose::access;
      const FieldAccess& access = flow_.access(2 * index);
      const TypeField* field = may_be_of_class && access.step_count > 0 ? access.steps.front() : nullptr;
      const bool is_of_class =
          field != nullptr && (field->owner->is_reference() || access.address.kind == ValueKind::statics);
      if (!is_of_class || field->owner->assembly->assembly != own) {
        continue;
      }
      // No IL shows how a delegate is called, or how an async method is suspended.
      if (const std::string_view owner = own->type_name(field->owner->definition).text;
          field->name == "_target" || field->name == "_methodPtr" ||
          (body.method.is_async_variant && owner == "System.Runtime.CompilerServices.Continuation")) {
        continue;
      }
      ++counts_["fields"];
      if (!used.contains(field->name)) {
        ++counts_["fields not in IL"];
        Text name;
        print_full_name(name, *field);
        std::cout << concat("not in IL ", code_->instructions()[index].rva, ' ', name.view(), " in ", body.name.view(),
                            '\n');
      }
    }
  }

  const R2rImage& image_;
  Counts& counts_;
  ManagedAbi abi_;
  MethodReader reader_;
  std::unique_ptr<References> references_;
  ValueFlow flow_;
  std::unique_ptr<Disassembler> code_;
  bool has_facts_ = false;
};

void check_fields(std::span<char*> arguments) {
  Counts counts;
  const auto open = [](const char* path, const OpenOptions& options) {
    return open_source(InputFile::open(path), options, Diagnostics::unreported());
  };
  if (std::string_view(arguments[0]) == "layouts") {
    check_layouts(*open(arguments[1], {{arguments.begin() + 2, arguments.end()}}), counts);
  } else {
    for (const char* path : arguments.subspan(1)) {
      NameCheck(require_image(*open(path, {})), counts).run();
    }
  }
  Separator comma;
  Text text;
  for (const auto& [name, count] : counts) {
    text << comma << '"' << name << "\": " << count;
  }
  std::cout << '{' << text.view() << "}\n";
}

} // namespace
} // namespace r2rscope

int main(int count, char** arguments) {
  try {
    r2rscope::check_fields({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
