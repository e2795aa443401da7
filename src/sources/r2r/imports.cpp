#include "sources/r2r/imports.h"

#include "base/limits.h"
#include "sources/r2r/fixup_printer.h"

namespace r2rscope {

Imports::Imports(const ImageHeader& header, const AssemblySet& assemblies, Diagnostics& diagnostics)
    : header_(header), assemblies_(assemblies) {
  Bytes table;
  diagnostics.attempt([&] { table = header.section(SectionId::imports); });
  if (table.count<ImportSectionEntry>() > limits::import_sections) {
    diagnostics.add(table.error(Problem::limit, 0, concat("has more than the limit of ", limits::import_sections)));
    return;
  }
  for (size_t index = 0; index < table.count<ImportSectionEntry>(); ++index) {
    ImportSection& section = sections_.emplace_back(ImportSection{table.element<ImportSectionEntry>(index)});
    section.cell_size =
        section.stored.cell_size != 0 ? section.stored.cell_size : header.target.architecture->traits().pointer_size;
    const uint32_t count = section.stored.cells.size / section.cell_size;
    if (section.stored.signatures != Rva{}) {
      diagnostics.attempt([&] {
        header.addresses.at(section.stored.signatures, "import signature table")
            .require(0, uint64_t{count} * sizeof(Rva));
        section.cell_count = count;
      });
    }
    names_.emplace_back(section.cell_count);
  }
}

std::optional<CellIndex> Imports::find(Rva rva) const {
  for (uint32_t index = 0; index < sections_.size(); ++index) {
    const ImportSection& section = sections_[index];
    if (const uint32_t offset = rva - section.stored.cells.rva; offset < section.cell_count * section.cell_size) {
      const uint32_t cell = section.cell_size == 8 ? offset / 8 : offset / section.cell_size;
      return cell * section.cell_size == offset ? std::optional(CellIndex{index, cell}) : std::nullopt;
    }
  }
  return std::nullopt;
}

const ImportSection& Imports::require(CellIndex cell) const {
  if (cell.section >= sections_.size() || cell.cell >= sections_[cell.section].cell_count) {
    header_.section(SectionId::imports).fail(0, "has no cell ", cell.cell, " in section ", cell.section);
  }
  return sections_[cell.section];
}

Rva Imports::address(CellIndex cell) const {
  const ImportSection& section = require(cell);
  return section.stored.cells.rva + (cell.cell * section.cell_size);
}

Bytes Imports::signature(CellIndex cell) const {
  const Bytes table = header_.addresses.at(require(cell).stored.signatures, "import signature table");
  return header_.addresses.at(table.element<Rva>(cell.cell), "fixup signature");
}

Fixup Imports::fixup(CellIndex cell) const {
  return decode_fixup(signature(cell), header_.target.features, header_.target.architecture->traits().pointer_size);
}

Fixup Imports::il_body_check(uint32_t cell) const {
  // Compilers do not mark the section, so it is known by its first cell.
  for (uint32_t index = 0; index < sections_.size(); ++index) {
    const FixupKind* kind = sections_[index].cell_count > 0 ? fixup({index, 0}).kind : nullptr;
    if (kind != nullptr && kind->payload == FixupPayload::il_body) {
      return fixup({index, cell});
    }
  }
  fail(Problem::damaged, "the inlining table refers to IL body checks, but no import section holds any");
}

Imports::KeptName Imports::make_name(CellIndex cell) const {
  try {
    const Fixup decoded = fixup(cell);
    Name name;
    print_fixup(name, decoded, assemblies_, header_.target.features);
    if (decoded.kind == nullptr) {
      const Error unknown =
          signature(cell).error(Problem::unsupported, 0, concat("has the unknown kind ", Hex{decoded.number, 2}));
      return {name.str(), Diagnostic{unknown.problem(), unknown.what()}};
    }
    return {name.str(), {}};
  } catch (const Error& error) {
    const std::string index = concat("cell ", cell.section, ':', cell.cell);
    return {index, Diagnostic{error.problem(), concat("import ", index, ": ", error.what())}};
  }
}

std::string_view Imports::name(CellIndex cell, Diagnostics& diagnostics) const {
  require(cell);
  const KeptName& name = names_[cell.section][cell.cell].get([&] { return make_name(cell); });
  if (name.failure) {
    diagnostics.add(name.failure->problem, name.failure->message);
  }
  return name.text;
}

} // namespace r2rscope
