#include "analysis/verify/structure_checks.h"

#include "formats/r2r/codec/exception_info.h"

#include <algorithm>

namespace r2rscope {
namespace {

struct NamedRange {
  RvaRange range;
  std::string name;
};

std::vector<NamedRange> table_ranges(const R2rImage& image) {
  std::vector<NamedRange> tables;
  const auto add_sections = [&](const SectionTable& table) {
    for (const SectionEntry& section : table.sections) {
      tables.push_back({section.range, concat("the ", section_name(section.id), " section")});
    }
  };
  add_sections(image.header().table);
  if (image.header().is_composite()) {
    for (const Component& component : image.components()) {
      add_sections(component.table);
    }
  }
  for (size_t index = 0; const ImportSection& section : image.imports().sections()) {
    tables.push_back({section.stored.cells, concat("import section ", index++)});
  }
  std::erase_if(tables, [](const NamedRange& table) { return table.range.size == 0; });
  std::ranges::stable_sort(tables, {}, [](const NamedRange& table) { return table.range.rva; });
  return tables;
}

void check_ranges(const R2rImage& image, Findings& findings) {
  const NamedRange* furthest = nullptr;
  for (const std::vector<NamedRange> tables = table_ranges(image); const NamedRange& table : tables) {
    if (image.addresses().find(table.range.rva).size() < table.range.size) {
      findings.add(Check::table_out_of_range, table.range.rva, table.name, " has ", table.range.size,
                   " bytes, which do not lie in the file");
      continue;
    }
    if (furthest != nullptr && table.range.rva < furthest->range.end()) {
      findings.add(Check::table_overlap, table.range.rva, table.name, " starts inside ", furthest->name);
    }
    furthest = furthest == nullptr || table.range.end() > furthest->range.end() ? &table : furthest;
  }
}

void check_function_order(const FunctionTable& functions, Findings& findings) {
  RvaRange previous;
  for (uint32_t index = 0; index < functions.size(); ++index) {
    findings.attempt(Check::table_damaged, previous.end(), [&] {
      const RvaRange code = functions[index].code;
      if (code.rva <= previous.rva) {
        findings.add(Check::table_unsorted, code.rva, "runtime function ", index,
                     " starts no later than the one before");
      } else if (code.rva < previous.end()) {
        findings.add(Check::table_overlap, code.rva, "runtime function ", index, " starts inside the one before");
      }
      previous = code;
    });
  }
}

void check_exception_order(const R2rImage& image, Findings& findings) {
  const Bytes section = image.header().section(SectionId::exception_info);
  for (size_t index = 1; index < exception_entry_count(section); ++index) {
    if (const Rva method = read_exception_entry(section, index).method;
        method <= read_exception_entry(section, index - 1).method) {
      findings.add(Check::table_unsorted, method, "entry ", index, " of the exception table is out of order");
    }
  }
}

void check_hot_cold_order(const R2rImage& image, Findings& findings) {
  const Bytes section = image.header().section(SectionId::hot_cold_map);
  for (size_t index = 1; index < section.count<HotColdEntry>(); ++index) {
    const auto before = section.element<HotColdEntry>(index - 1);
    if (const auto entry = section.element<HotColdEntry>(index); entry.cold <= before.cold || entry.hot <= before.hot) {
      findings.add(Check::table_unsorted, image.functions()[entry.hot].code.rva, "entry ", index,
                   " of the hot and cold map is out of order");
    }
  }
}

} // namespace

void check_tables(const CodeSource& image, Findings& findings) {
  const R2rImage* precompiled = as_image(image);
  if (precompiled == nullptr) {
    return; // Its functions were put in order when it was opened, and it has no other tables.
  }
  check_ranges(*precompiled, findings);
  check_function_order(image.functions(), findings);
  findings.attempt(Check::table_damaged, {}, [&] { check_exception_order(*precompiled, findings); });
  findings.attempt(Check::table_damaged, {}, [&] { check_hot_cold_order(*precompiled, findings); });
}

void check_owners(const CodeSource& image, const std::vector<bool>& is_owned, Findings& findings) {
  for (uint32_t index = 0; index < is_owned.size(); ++index) {
    if (!is_owned[index]) {
      // A damaged entry was reported with the order of the table.
      succeeds([&] {
        findings.add(Check::function_unowned, image.functions()[index].code.rva, "runtime function ", index,
                     " belongs to no method");
      });
    }
  }
}

} // namespace r2rscope
