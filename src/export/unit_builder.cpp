#include "export/unit_builder.h"

#include "base/escape.h"
#include "export/own_files.h"
#include "model/code_positions.h"

#include <algorithm>

namespace r2rscope {

using dwarf::Attribute;
using dwarf::Unit;

namespace {

constexpr size_t typical_entries = 2048;

} // namespace

UnitBuilder::UnitBuilder(const ExportContext& context)
    : context_(context), reader_(context.image),
      frame_(context.abi, context.image.architecture().traits().stack_pointer), variables_(context) {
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
    if (const MethodBody* body = is_new_body ? reader_.read(method, parts, diagnostics) : nullptr) {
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
  finish();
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
  const CodeSource& image = context_.image;
  stretches_.clear();
  add_stretches(method, body, stretches_);
  find_code_positions(body, positions_);
  auto function = body.functions.begin();
  bool has_variables = false;
  for (const Stretch& stretch : stretches_) {
    const dwarf::Die entry = add_stretch(stretch, body.name.head());
    for (; function != body.functions.end() && function->rva < stretch.code.end(); ++function) {
      output_->functions.push_back(function->index);
      diagnostics.attempt([&] {
        add_frame({image.addresses(),
                   image.target(),
                   {function->rva, function->code},
                   function->unwind_rva,
                   body.functions.front().unwind_rva,
                   function->offset,
                   function->kind == FunctionKind::funclet});
      });
      if (function == body.functions.begin() && context_.has_variables) {
        has_variables = diagnostics.attempt([&] { variables_.start_method(method, body, frame_); });
      }
    }
    add_lines(stretch, entry);
    if (has_variables) {
      variables_.describe(stretch, entry);
    }
  }
}

dwarf::Die UnitBuilder::add_stretch(const Stretch& stretch, std::string_view entry_name) {
  if (!context_.text.bytes.contains(stretch.code.rva - context_.text.range.rva, stretch.code.size)) {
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
  }
  output_->symbols.push_back({stretch.code, output_->names.size()});
  output_->names.c_string(stretch.name);
  // A unit's ranges take in the padding between its methods, which neither a symbol nor a line does.
  const uint64_t longest_padding = stretch.kind == StretchKind::method ? 64 : 0;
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

void UnitBuilder::add_frame(const FrameSource& function) {
  const auto size = static_cast<uint32_t>(function.code.bytes.size());
  frame_.start(size);
  context_.abi.describe_frame(function, frame_);
  add_built_frame({function.code.rva, size});
}

void UnitBuilder::add_built_frame(RvaRange code) {
  if (!frames_) {
    frames_.emplace(output_->sections, dwarf::Section::eh_frame, context_.encoding);
    frames_->add_common(frame_.common_rules(), context_.abi.traits().return_address);
  }
  output_->frames.push_back(
      {raw(code.rva), frames_->add_function({context_.address(code.rva), code.size}, frame_.rules())});
}

/// Leaves the row as it is if the position has none.
void UnitBuilder::find_line(const CodePosition& position, const IlListing::Part& listed, dwarf::LineRow& row) {
  if (const Document* document = position.point.document) {
    if (std::exchange(last_document_, document) != document) {
      last_file_ = unit_->lines().file(document->path.empty() ? "?" : concat(Escaped{document->path}));
    }
    row.file = last_file_;
    row.line = position.point.line;
    row.column = position.point.column;
  } else if (!listed.empty() && position.nearest_il >= 0) {
    listing_file_ = listing_file_ != 0 ? listing_file_ : unit_->lines().file(context_.listing->recorded_name());
    row.file = listing_file_;
    row.line = listed.line_of(static_cast<uint32_t>(position.nearest_il));
  }
}

void UnitBuilder::add_lines(const Stretch& stretch, dwarf::Die function) {
  const std::span<const CodePosition> positions = positions_;
  const IlListing::Part listed =
      context_.listing != nullptr ? context_.listing->find(*stretch.method) : IlListing::Part{};
  dwarf::LineProgram& lines = unit_->lines();
  const dwarf::LineRow* previous = nullptr;
  bool in_prolog = true;
  const auto first = static_cast<size_t>(&position_at(positions, stretch.offset) - positions.data());
  for (const CodePosition& position : positions.subspan(first)) {
    dwarf::LineRow row{.file = 0, .line = 0};
    find_line(position, listed, row);
    row.offset = std::max(position.native, stretch.offset) - stretch.offset;
    if (row.offset >= stretch.code.size) {
      break;
    }
    if (row.file == 0 && previous != nullptr) {
      row.file = previous->file;
    } else if (row.file == 0) {
      continue;
    }
    row.is_statement = row.line != 0 && position.il != Bound::epilog;
    row.begins_epilog = position.il == Bound::epilog;
    row.ends_prolog = in_prolog && position.il >= 0 && row.line != 0;
    in_prolog = in_prolog && !row.ends_prolog;
    if (previous == nullptr) {
      lines.begin_sequence(context_.address(stretch.code.rva));
      unit_->set_number(function, Attribute::decl_file, row.file);
      unit_->set_number(function, Attribute::decl_line, row.line);
    } else if (std::tie(row.file, row.line, row.column) == std::tie(previous->file, previous->line, previous->column) &&
               !row.ends_prolog && !row.begins_epilog && (previous->is_statement || !row.is_statement)) {
      continue;
    }
    lines.add(row);
    previous = &lines.last_row();
  }
  if (previous != nullptr) {
    lines.end_sequence(stretch.code.size);
  }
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
  last_document_ = nullptr;
  listing_file_ = 0;
}

} // namespace r2rscope
