#include "export/unit_builder.h"

#include "base/escape.h"
#include "export/own_files.h"
#include "model/code_positions.h"
#include "sources/r2r/image.h"

#include <algorithm>

namespace r2rscope {

using dwarf::Attribute;
using dwarf::Unit;

namespace {

constexpr size_t typical_entries = 2048;

} // namespace

UnitBuilder::UnitBuilder(const ExportContext& context)
    : context_(context), reader_(context.image),
      frame_(context.abi, context.image.architecture().traits().stack_pointer), variables_(context), lines_(context),
      inlined_calls_(context) {
  if (context.prints_listing) {
    listing_.emplace(*context.listing);
  }
}

void UnitBuilder::of_methods(std::span<const Method> methods, UnitOutput& output, Diagnostics& diagnostics) {
  output_ = &output;
  Diagnostics problems;
  MethodParts parts = stretch_parts(true);
  parts.variable_names = context_.has_variables;
  std::optional<uint32_t> last_function;
  for (const Method& method : methods) {
    const bool is_new_body = std::exchange(last_function, method.function) != method.function;
    const bool is_wanted = is_new_body && (context_.runs == nullptr ||
                                           context_.runs->holds(context_.image.functions()[method.function].code.rva));
    if (const MethodBody* body = is_wanted ? reader_.read(method, parts, diagnostics) : nullptr) {
      problems.attempt([&] { add_method(method, *body, problems); });
      diagnostics.absorb(problems, body->name.view());
    }
    // Here, while its metadata is in the processor's cache.
    if (listing_) {
      listing_->print(output.listing, method, diagnostics);
    }
  }
  finish();
}

void UnitBuilder::of_thunks(UnitOutput& output, Diagnostics& diagnostics) {
  output_ = &output;
  const CodeSource& image = context_.image;
  CodeMap code(image, CodeMap::Detail::names);
  std::unique_ptr<Disassembler> disassembler;
  for (const Stretch& thunk : code.thunks(diagnostics)) {
    diagnostics.attempt([&] {
      add_stretch(thunk);
      if (disassembler == nullptr) {
        disassembler = image.architecture().instructions().make_disassembler(image.addresses(), {});
      }
      const Bytes bytes = image.addresses().at(thunk.code, "thunk");
      disassembler->decode(std::array{CodeRange{thunk.code.rva, bytes}});
      frame_.start(thunk.code.size);
      for (const Instruction& instruction : disassembler->instructions()) {
        const uint32_t offset = instruction.rva - thunk.code.rva;
        const uint32_t size = disassembler->form(instruction).size;
        frame_.at(offset + size);
        context_.abi.step_thunk(bytes.slice(offset, size), frame_);
      }
      add_built_frame(thunk.code);
    });
  }
  if (context_.names_cells) {
    add_cells();
  }
  finish();
}

/// A cell that is damaged is reported where code uses it.
void UnitBuilder::add_cells() {
  const Imports& imports = require_image(context_.image).imports();
  for (uint32_t section = 0; section < imports.sections().size(); ++section) {
    for (uint32_t index = 0; index < imports.sections()[section].cell_count; ++index) {
      output_->cells.push_back({{imports.address({section, index})}, output_->names.size()});
      output_->names.c_string(imports.name({section, index}, Diagnostics::unreported()));
    }
  }
}

void UnitBuilder::of_functions(std::span<const uint32_t> indices, UnitOutput& output, Diagnostics& diagnostics) {
  output_ = &output;
  const CodeSource& image = context_.image;
  for (size_t at = 0; at < indices.size() && !diagnostics.is_full(); ++at) {
    diagnostics.attempt([&] {
      const FunctionEntry entry = image.functions()[indices[at]];
      add_stretch(unowned_stretch(image, indices[at]));
      add_frame({image.addresses(),
                 image.target(),
                 {entry.code.rva, image.addresses().at(entry.code, "code")},
                 entry.unwind,
                 entry.unwind});
    });
  }
  finish();
}

void UnitBuilder::add_method(const Method& method, const MethodBody& body, Diagnostics& diagnostics) {
  stretches_.clear();
  add_stretches(method, body, stretches_);
  find_code_positions(body, positions_);
  const std::unique_ptr<InlineTree> inlines = body.inlines.size() > 1 ? std::make_unique<InlineTree>(body) : nullptr;
  auto function = body.functions.begin();
  bool has_variables = false;
  for (Stretch& stretch : stretches_) {
    stretch.positions = positions_;
    stretch.inlines = inlines.get();
    const dwarf::Die entry = add_stretch(stretch, body.name.head());
    for (; function != body.functions.end() && function->rva < stretch.code.end(); ++function) {
      output_->functions.push_back(function->index);
      diagnostics.attempt([&] { add_frame(body, *function); });
      if (function == body.functions.begin() && context_.has_variables) {
        has_variables = diagnostics.attempt([&] { variables_.start_method(method, body, frame_); });
      }
    }
    add_lines(stretch, body, entry);
    if (has_variables) {
      variables_.describe(stretch, entry);
    }
  }
}

dwarf::Die UnitBuilder::add_stretch(const Stretch& stretch, std::string_view entry_name) {
  if (context_.runs == nullptr &&
      !context_.text.bytes.contains(stretch.code.rva - context_.text.range.rva, stretch.code.size)) {
    fail(Problem::unsupported, "the code at ", stretch.code.rva, " lies outside the section that holds the rest");
  }
  const dwarf::Range range{context_.address(stretch.code.rva), stretch.code.size};
  if (!unit_) {
    // Readers take units with one name for one file.
    unit_ = std::make_unique<Unit>(
        context_.encoding, concat(Escaped{image_name(context_.image)}, '+', stretch.code.rva), ".", range.start);
    unit_->reserve(typical_entries);
    unit_->set_text(Unit::root, Attribute::producer, producer_name);
    // Under any other language, gdb rewrites names that hold a signature.
    unit_->set_number(Unit::root, Attribute::language, dwarf::language_c99);
    variables_.start_unit(*unit_);
    lines_.start_unit(*unit_);
    inlined_calls_.start_unit(*unit_);
  }
  output_->symbols.push_back({stretch.code, output_->names.size()});
  output_->names.c_string(stretch.name);
  // A unit's ranges take in the padding between its methods, which neither a symbol nor a line does. In a process,
  // another companion's method may lie there.
  const uint64_t longest_padding = stretch.kind == StretchKind::method && context_.runs == nullptr ? 64 : 0;
  if (!ranges_.empty() && range.start.value - (ranges_.back().start.value + ranges_.back().size) <= longest_padding) {
    ranges_.back().size = range.start.value + range.size - ranges_.back().start.value;
  } else {
    ranges_.push_back(range);
  }
  const dwarf::Die entry = unit_->add(Unit::root, dwarf::Tag::subprogram);
  // gdb finds `Type.Method` only if that is a whole name in its index. Tools print the linkage name.
  const bool is_entry = stretch.kind == StretchKind::method;
  unit_->set_text(entry, Attribute::name, is_entry ? entry_name : std::string_view(stretch.name));
  if (is_entry) {
    unit_->set_text(entry, Attribute::linkage_name, stretch.name);
  }
  unit_->set_code(entry, std::span(&range, 1));
  return entry;
}

void UnitBuilder::add_frame(const MethodBody& body, const Function& function) {
  // A capture keeps each record apart from the code, and gives it the address 0.
  const RvaRange record{{}, static_cast<uint32_t>(function.unwind_bytes.size())};
  const AddressMap apart =
      context_.runs != nullptr ? AddressMap(0, {{"unwind", record, function.unwind_bytes}}) : AddressMap();
  add_frame({context_.runs != nullptr ? apart : context_.image.addresses(),
             context_.image.target(),
             {function.rva, function.code},
             function.unwind_rva,
             body.functions.front().unwind_rva,
             function.offset,
             function.kind == FunctionKind::funclet});
}

void UnitBuilder::add_frame(const FrameSource& function) {
  const auto size = static_cast<uint32_t>(function.code.bytes.size());
  frame_.start(size);
  context_.abi.describe_frame(function, frame_);
  add_built_frame({function.code.rva, size});
}

void UnitBuilder::add_built_frame(RvaRange code) {
  if (!frames_) {
    frames_.emplace(output_->sections, context_.frame_section(), context_.encoding);
    frames_->add_common(frame_.common_rules(), context_.abi.traits().return_address);
  }
  const dwarf::Address address = context_.address(code.rva);
  // Until it is linked, .eh_frame has only 32 bits for an address. So that counts from a symbol at the tables.
  const dwarf::Address stored = context_.tables ? dwarf::Address{address.value - *context_.tables, 0} : address;
  output_->frames.push_back({address.value, frames_->add_function({stored, code.size}, frame_.rules())});
}

void UnitBuilder::add_lines(const Stretch& stretch, const MethodBody& body, dwarf::Die function) {
  lines_.begin(stretch, function);
  if (stretch.inlines != nullptr) {
    inlined_calls_.describe(stretch, body, function, lines_);
  } else {
    const auto first = static_cast<size_t>(&position_at(stretch.positions, stretch.offset) - stretch.positions.data());
    for (const CodePosition& position : stretch.positions.subspan(first)) {
      const uint32_t offset = std::max(position.native, stretch.offset) - stretch.offset;
      if (offset >= stretch.code.size) {
        break;
      }
      lines_.add(offset, position.il, lines_.place_of(position));
    }
  }
  lines_.end();
}

void UnitBuilder::finish() {
  if (unit_) {
    // Some readers skip a unit that has no line table.
    if (unit_->lines().empty()) {
      unit_->lines().file(concat(Escaped{image_name(context_.image)}));
    }
    unit_->set_code(Unit::root, ranges_);
    unit_->write(output_->sections);
  }
  unit_.reset();
  frames_.reset();
  ranges_.clear();
}

} // namespace r2rscope
