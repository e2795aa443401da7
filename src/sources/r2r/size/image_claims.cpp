#include "sources/r2r/size/image_claims.h"

#include "formats/pe/pe_file.h"
#include "formats/r2r/codec/debug_info.h"
#include "formats/r2r/codec/exception_info.h"
#include "formats/r2r/codec/gc_ref_map.h"
#include "formats/r2r/codec/native_format.h"
#include "sources/r2r/size/assembly_claims.h"
#include "sources/r2r/size/bodies.h"
#include "sources/r2r/size/claim_work.h"
#include "sources/r2r/size/code_targets.h"
#include "sources/r2r/size/leftovers.h"
#include "sources/r2r/size/wasm_claims.h"

namespace r2rscope {
namespace {

Part part_of_section(SectionId id) {
  switch (id) {
  case SectionId::compiler:
  case SectionId::components:
  case SectionId::owner_composite: return Part::headers;
  case SectionId::imports: return Part::imports;
  case SectionId::runtime_functions:
  case SectionId::hot_cold_map: return Part::unwind;
  case SectionId::exception_info: return Part::exceptions;
  case SectionId::debug_info: return Part::debug;
  case SectionId::thunks: return Part::thunks;
  case SectionId::inlining:
  case SectionId::inlining2:
  case SectionId::cross_module_inlining: return Part::inlining;
  case SectionId::profile_data:
  case SectionId::pgo_data: return Part::profile;
  case SectionId::manifest_metadata:
  case SectionId::manifest_mvids: return Part::metadata;
  default: return Part::lookup;
  }
}

std::vector<CodeBody> bodies_of(const R2rImage& image) {
  const std::span<const Method> methods = image.methods().all();
  std::vector<CodeBody> bodies;
  bodies.reserve(methods.size() + 1);
  bodies.push_back({Claim::no_owner, {0, methods.empty() ? image.functions().size() : methods.front().function}});
  if (bodies.back().hot.end == 0) {
    bodies.clear();
  }
  for (uint32_t index = 0; index < methods.size(); ++index) {
    if (index == 0 || methods[index].function != methods[index - 1].function) {
      bodies.push_back({index, {methods[index].function, image.methods().function_limit(methods[index])}});
    }
  }
  return bodies;
}

/// Finds what the tables lead to. It belongs to one thread.
class TableReader {
public:
  explicit TableReader(const R2rImage& image) : image_(&image) {}

  void find_code(const CodeBody& body, FoundClaims& found) {
    body.for_each_function(image_->functions(), [&](uint32_t index) {
      const FunctionEntry function = image_->functions()[index];
      found.add(Claim::own(Part::code, image_->addresses().at(function.code, "code"), body.owner));
      const bool has_gc = body.owner != Claim::no_owner && index == body.hot.first;
      found.problems.attempt([&] { find_unwind(function.unwind, has_gc, body.owner, found); });
    });
  }

  /// These and the next lie within sections, so they matter only to their owners.
  void find_records(const CodeBody& body, FoundClaims& found) const {
    const ImageHeader& header = image_->header();
    const Bytes entries = header.section(SectionId::runtime_functions);
    const size_t entry_size = image_->architecture().traits().function_entry_size;
    body.for_each_function(image_->functions(), [&](uint32_t index) {
      found.add(Claim::own(Part::unwind, entries.slice(index * entry_size, entry_size), body.owner));
    });
    const RvaRange clauses = find_exception_clauses(header.section(SectionId::exception_info),
                                                    image_->functions().stored_start(body.hot.first));
    found.add(Claim::own(Part::exceptions, image_->addresses().at(clauses, "exception clauses"), body.owner));
    const Bytes debug = header.section(SectionId::debug_info);
    if (const std::optional<ByteReader> element =
            debug.empty() ? std::nullopt : NativeArray(debug).find(body.hot.first)) {
      const Bytes blob = find_debug_blob(*element);
      found.add(
          Claim::shared(Part::debug, blob.slice(0, debug_info_size(blob, header.target.features.debug)), body.owner));
    }
  }

  void find_entry(uint32_t owner, FoundClaims& found) {
    const Method& method = image_->methods().all()[owner];
    if (method.signature != Rva{}) {
      ByteReader reader(image_->addresses().at(method.signature, "instance signature"));
      image_->read_key(reader, types_);
      read_native_unsigned(reader);
      found.add(Claim::shared(Part::lookup, reader.bytes().slice(0, reader.position()), owner));
    }
    if (method.fixups != Rva{}) {
      const Bytes list = image_->addresses().at(method.fixups, "fixup list");
      found.add(Claim::shared(Part::lookup, list.slice(0, decode_fixup_list(list, cells_)), owner));
    }
  }

private:
  struct KnownUnwind {
    Rva rva{};
    bool has_gc = false;
    Bytes record;
    Bytes gc;
  };

  void find_unwind(Rva rva, bool has_gc, uint32_t owner, FoundClaims& found) {
    KnownUnwind& known = known_[(raw(rva) / 4) % known_.size()];
    if (known.rva != rva || known.has_gc != has_gc || rva == Rva{}) {
      const Bytes rest = image_->addresses().at(rva, "unwind info");
      const Unwind unwind = image_->architecture().unwinding().decode_unwind(rest, image_->target());
      const Bytes gc = rest.from(unwind.size).as("GC info");
      if (has_gc) {
        gc_.clear();
        image_->architecture().gc().decode_gc(gc, image_->target(), gc_);
      }
      known = {rva, has_gc, rest.slice(0, unwind.size), gc.clip(0, has_gc ? gc_.size : 0)};
      if (unwind.personality) {
        found.add_lead(*unwind.personality);
      }
    }
    found.add(Claim::shared(Part::unwind, known.record, owner));
    if (has_gc) {
      found.add(Claim::shared(Part::gc, known.gc, owner));
    }
  }

  const R2rImage* image_;
  /// Over half of all functions share their record with another.
  std::vector<KnownUnwind> known_ = std::vector<KnownUnwind>(2048);
  GcInfo gc_;
  TypeStore types_;
  std::vector<CellIndex> cells_;
};

Bytes signature_of(const R2rImage& image, CellIndex cell) {
  const Bytes rest = image.imports().signature(cell);
  const Fixup fixup = image.imports().fixup(cell);
  if (fixup.kind != nullptr && fixup.kind->payload == FixupPayload::offset_and_field) {
    // The older compiler goes on to write the kind and the field again.
    ByteReader reader(rest, 1);
    read_compressed(reader);
    const std::string_view field = rest.slice(0, fixup.size).from(reader.position()).chars();
    if (rest.from(fixup.size).starts_with(concat(rest.chars().front(), field))) {
      return rest.slice(0, fixup.size + 1 + field.size());
    }
  }
  return rest.slice(0, fixup.size);
}

void find_cell(const R2rImage& image, CellIndex cell, FoundClaims& found) {
  const ImportSection& section = image.imports().require(cell);
  const Bytes own = image.addresses().at({image.imports().address(cell), section.cell_size}, "import cell");
  const auto add = [&](Bytes bytes) { found.add({Part::imports, Claim::no_owner, bytes.span(), own.data()}); };
  add(own);
  add(image.addresses().at({section.stored.signatures + (cell.cell * 4), 4}, "import signature table"));
  // Until it is bound, a cell holds the address of a thunk.
  if (const uint32_t stored = own.size() >= 4 ? own.read<uint32_t>(0) : 0; stored != 0) {
    found.add_lead(Rva{stored - static_cast<uint32_t>(image.addresses().preferred_base())});
  }
  add(signature_of(image, cell));
}

Bytes gc_ref_maps_of(const R2rImage& image, const ImportSection& section) {
  ByteReader reader = first_gc_ref_map(image.addresses().at(section.stored.gc_ref_maps, "GC ref map"));
  for (uint32_t cell = 0; cell < section.cell_count; ++cell) {
    read_gc_ref_map(reader, image.architecture().traits().pushes_arguments);
  }
  return reader.bytes().slice(0, reader.position());
}

void add_import_claims(const R2rImage& image, ClaimWork& work) {
  for (uint32_t index = 0; index < image.imports().sections().size(); ++index) {
    const ImportSection& section = image.imports().sections()[index];
    work.add(section.cell_count, 4096, [&image, index](uint32_t cell, ClaimWork::Worker, FoundClaims& found) {
      find_cell(image, {index, cell}, found);
    });
    work.add(1, 1, [&image, &section](uint32_t, ClaimWork::Worker, FoundClaims& found) {
      found.add(Claim::own(Part::imports, image.addresses().at(section.stored.cells, "import cells")));
      if (section.stored.gc_ref_maps != Rva{} && section.cell_count > 0) {
        found.add(Claim::own(Part::imports, gc_ref_maps_of(image, section)));
      }
    });
  }
}

void claim_components(const R2rImage& image, Ledger& ledger, Diagnostics& diagnostics) {
  const Bytes entries = image.header().section(SectionId::components);
  for (size_t index = 0; index < std::min(entries.count<ComponentEntry>(), image.components().size()); ++index) {
    const Component& component = image.components()[index];
    const auto owner = static_cast<uint32_t>(ledger.owners().size());
    ledger.owners().push_back({SizeOwner::Kind::component, {.module = component.module}});
    claim_sections(image.header(), component.table, owner, ledger, diagnostics);
    const auto entry = entries.element<ComponentEntry>(index);
    ledger.claim(Claim::own(Part::headers, image.addresses().at(entry.core_header, "component header"), owner));
    if (const Bytes cli = image.addresses().at(entry.cli_header, "CLI header"); !cli.empty()) {
      ledger.claim(Claim::own(Part::headers, cli, owner));
      ledger.claim(
          Claim::own(Part::metadata, image.addresses().at(cli.read<CliHeader>(0).metadata, "metadata"), owner));
    }
  }
}

void claim_all_clauses(const R2rImage& image, Ledger& ledger) {
  const Bytes exceptions = image.header().section(SectionId::exception_info);
  for (size_t index = 0; index < exception_entry_count(exceptions); ++index) {
    ledger.claim(Part::exceptions,
                 image.addresses().at(read_exception_entry(exceptions, index).clauses, "exception clauses"));
  }
}

} // namespace

void claim_sections(const ImageHeader& header, const SectionTable& table, uint32_t owner, Ledger& ledger,
                    Diagnostics& diagnostics) {
  for (const SectionEntry& section : table.sections) {
    RvaRange range = section.range;
    if (section.id == SectionId::thunks && header.target.architecture != nullptr) {
      range.rva = header.target.architecture->code_address(range.rva);
    }
    diagnostics.attempt([&] {
      ledger.claim(
          Claim::own(part_of_section(section.id), header.addresses.at(range, section_name(section.id)), owner));
    });
  }
}

void claim_image(const R2rImage& image, unsigned jobs, Ledger& ledger, Diagnostics& diagnostics) {
  std::vector<CodeBody> bodies = bodies_of(image);
  std::vector<TableReader> readers;
  ClaimWork work;
  work.add(bodies.size(), 1024, [&](uint32_t index, ClaimWork::Worker worker, FoundClaims& found) {
    readers[worker].find_code(bodies[index], found);
  });
  if (ledger.tracks_owners()) {
    work.add(bodies.size(), 2048, [&](uint32_t index, ClaimWork::Worker worker, FoundClaims& found) {
      readers[worker].find_records(bodies[index], found);
    });
    work.add(image.methods().all().size(), 2048, [&](uint32_t index, ClaimWork::Worker worker, FoundClaims& found) {
      readers[worker].find_entry(index, found);
    });
  }
  add_import_claims(image, work);
  for (const Component& component : image.components()) {
    const bool is_here = image.modules().is_embedded(component.module);
    if (const Assembly* assembly = is_here ? image.modules().find(component.module) : nullptr) {
      add_assembly_claims(*assembly, component.module, image.addresses(), ledger, work);
    }
  }
  readers.resize(work.workers(jobs), TableReader(image));

  // Only damage makes code overlap, and then there is no bound to the work of decoding it.
  std::vector<bool> overlaps(image.methods().all().size());
  std::vector<Lead> leads;
  work.run(jobs, leads, diagnostics, [&](const Claim& claim) {
    if (ledger.claim(claim) < claim.bytes.size() && claim.part == Part::code && claim.owner != Claim::no_owner) {
      overlaps[claim.owner] = true;
    }
  });
  std::erase_if(bodies, [&](const CodeBody& body) { return body.owner == Claim::no_owner || overlaps[body.owner]; });

  claim_sections(image.header(), image.header().table, Claim::no_owner, ledger, diagnostics);
  diagnostics.attempt([&] { claim_components(image, ledger, diagnostics); });
  diagnostics.attempt([&] { claim_all_clauses(image, ledger); });
  if (image.architecture().traits().has_virtual_addresses) {
    diagnostics.attempt([&] { claim_wasm_thunks(image, ledger); });
  }
  claim_code_targets(image, bodies, std::move(leads), jobs, ledger, diagnostics);
  claim_leftovers(image.header(), ledger);
}

} // namespace r2rscope
