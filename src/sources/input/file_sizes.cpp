#include "sources/input/file_sizes.h"

#include "base/escape.h"
#include "formats/pe/pe_file.h"
#include "formats/zip/zip_directory.h"
#include "model/size/shared_bodies.h"
#include "sources/input/input.h"
#include "sources/input/members.h"
#include "sources/r2r/size/assembly_claims.h"
#include "sources/r2r/size/envelope.h"
#include "sources/r2r/size/image_claims.h"
#include "sources/r2r/size/leftovers.h"
#include "sources/r2r/size/wasm_claims.h"

#include <memory>
#include <optional>
#include <utility>

namespace r2rscope {
namespace {

/// A file's own metadata, as module 0.
class LoneAssembly final : public AssemblySet {
public:
  explicit LoneAssembly(const PeFile& pe)
      : assembly_(pe.addresses().at(pe.cli_header().value_or(CliHeader{}).metadata, "metadata")) {}

  const Assembly* find(ModuleIndex /*module*/) const override { return &assembly_; }
  std::string_view name(ModuleIndex /*module*/) const override { return assembly_.metadata().assembly_name(); }

private:
  Assembly assembly_;
};

bool is_measurable(FileKind kind) {
  return kind == FileKind::ready_to_run || kind == FileKind::capture || kind == FileKind::il_only ||
         kind == FileKind::reference_assembly;
}

class Measurer {
public:
  Measurer(const MeasureOptions& options, const FileSizesVisitor& visit) : options_(options), visit_(visit) {}

  /// Any file but a bundle. One that cannot be identified is still counted.
  void measure(const InputFile& file, const Identity& identity, std::string_view member,
               Diagnostics& diagnostics) const {
    FileSizes sizes{.path = file.path(), .member = member};
    if (!is_measurable(identity.kind)) {
      sizes.parts[identity.kind == FileKind::unreadable ? Part::unattributed : Part::other] = file.bytes().size();
      visit_(sizes, diagnostics);
      return;
    }
    Ledger ledger(file.bytes(), options_.tracks_owners);
    if (identity.kind != FileKind::capture) {
      claim_envelope(ledger, diagnostics);
    }
    std::unique_ptr<const CodeSource> image;
    if (identity.has_own_code()) {
      diagnostics.attempt([&] { image = open_source(file, options_.open, diagnostics); });
    }
    image != nullptr ? measure_image(*image, ledger, sizes, diagnostics)
                     : measure_assembly(identity, ledger, sizes, diagnostics);
  }

  void measure_member(const Bundle& bundle, const BundleMember& member, Diagnostics& diagnostics) const {
    Diagnostics of_member;
    of_member.attempt([&] {
      const InputFile file = open_member(bundle.file, member);
      measure(file, identify_or_report(file, of_member), member.name, of_member);
    });
    diagnostics.absorb(of_member, concat(Escaped{member.name}));
  }

  void measure_bundle(const Bundle& bundle, Diagnostics& diagnostics) const {
    const Bytes file = bundle.file.bytes();
    Ledger ledger(file, false);
    ledger.claim(Part::headers, bundle.manifest.bytes);
    uint64_t contents = bundle.manifest.bytes.file_offset();
    std::vector<const BundleMember*> sound;
    for (const BundleMember& member : bundle.manifest.members) {
      diagnostics.attempt([&] {
        const Bytes stored = file.as("bundle member").slice(member.offset, member.stored_size());
        if (ledger.claim(Claim::own(Part::compressed, stored)) < stored.size()) {
          stored.fail(0, "overlaps another member or the manifest");
        }
        contents = stored.empty() ? contents : std::min(contents, member.offset);
        sound.push_back(&member);
      });
    }
    diagnostics.attempt([&] { claim_host(ledger, contents); });
    FileSizes own{.path = bundle.file.path(), .parts = ledger.settle()};
    for (const BundleMember* member : sound) {
      own.parts[Part::compressed] -= member->stored_size();
      if (member->compressed_size == 0) {
        measure_member(bundle, *member, diagnostics);
        continue;
      }
      FileSizes packed{.path = member_path(bundle.file, *member), .member = member->name};
      packed.parts[Part::compressed] = member->compressed_size;
      visit_(packed, diagnostics);
    }
    // What remains is of members that overlap others.
    own.parts[Part::unattributed] += std::exchange(own.parts[Part::compressed], 0);
    visit_(own, diagnostics);
  }

  static Identity identify_or_report(const InputFile& file, Diagnostics& diagnostics) {
    Identity identity{FileKind::unreadable};
    diagnostics.attempt([&] { identity = identify(file.bytes(), diagnostics); });
    return identity;
  }

private:
  void measure_image(const CodeSource& image, Ledger& ledger, FileSizes& sizes, Diagnostics& diagnostics) const {
    if (ledger.tracks_owners()) {
      ledger.owners().reserve(image.methods().all().size() * 3 / 2);
      for (const Method& method : image.methods().all()) {
        ledger.owners().push_back({SizeOwner::Kind::compiled, method});
      }
    }
    diagnostics.attempt([&] { image.claim_bytes(ledger, options_.jobs, diagnostics); });
    sizes.parts = ledger.settle();
    if (ledger.tracks_owners()) {
      share_bodies(image.methods(), ledger.owners());
      sizes.owners = ledger.owners();
    }
    sizes.assembly = image.modules().name(ModuleIndex{0});
    sizes.image = &image;
    sizes.assemblies = &image.modules();
    visit_(sizes, diagnostics);
    image.modules().report_missing(diagnostics);
  }

  /// An IL-only assembly, a component, or an image that could not be opened.
  void measure_assembly(const Identity& identity, Ledger& ledger, FileSizes& sizes, Diagnostics& diagnostics) const {
    if (identity.header) {
      claim_sections(*identity.header, identity.header->table, Claim::no_owner, ledger, diagnostics);
      diagnostics.attempt([&] { sizes.composite = identity.header->owner_composite(); });
    }
    std::optional<LoneAssembly> assembly;
    if (identity.header ? identity.header->metadata.size > 0 : !identity.is_source()) {
      diagnostics.attempt([&] {
        const PeFile pe(ledger.file());
        sizes.assemblies = &assembly.emplace(pe);
        sizes.assembly = assembly->name({});
        ClaimWork work;
        add_assembly_claims(*assembly->find({}), {}, pe.addresses(), ledger, work);
        std::vector<Lead> no_leads;
        work.run(options_.jobs, no_leads, diagnostics, [&](const Claim& claim) { ledger.claim(claim); });
      });
    }
    diagnostics.attempt([&] { claim_other_wasm_functions(ledger); });
    if (identity.header) {
      claim_leftovers(*identity.header, ledger);
    }
    sizes.parts = ledger.settle();
    sizes.owners = ledger.owners();
    visit_(sizes, diagnostics);
  }

  const MeasureOptions& options_;
  const FileSizesVisitor& visit_;
};

void measure_opened(const OpenedMember& member, MeasureOptions options, std::optional<uint64_t> packed_size,
                    Diagnostics& diagnostics, const FileSizesVisitor& visit) {
  const FileSizesVisitor in_container = [&](FileSizes sizes, Diagnostics& problems) {
    const std::string name = concat(member.name, sizes.member.empty() ? "" : "/", sizes.member);
    sizes.packed_size = packed_size && !sizes.member.empty() ? 0 : packed_size;
    sizes.member = name;
    visit(sizes, problems);
  };
  if (member.file.path().empty()) {
    FileSizes unread{.path = member_path(member.container->file, *member.entry)};
    unread.parts[Part::unattributed] = member.entry->size;
    in_container(unread, diagnostics);
  } else if (member.identity.bundle) {
    options.open.bundle = open_container(member.file, member.identity);
    Measurer(options, in_container).measure_bundle(*options.open.bundle, diagnostics);
  } else {
    options.open.bundle = member.container;
    Measurer(options, in_container)
        .measure(member.file, Measurer::identify_or_report(member.file, diagnostics), {}, diagnostics);
  }
}

/// Its members as they are when unpacked, and then what it has besides.
void measure_archive(const std::shared_ptr<const Bundle>& archive, const MeasureOptions& options,
                     Diagnostics& diagnostics, const FileSizesVisitor& visit) {
  const Bytes file = archive->file.bytes();
  Ledger ledger(file, false);
  visit_members(archive, {}, diagnostics, [&](const OpenedMember& member, Diagnostics& problems) {
    if (member.container == archive) {
      const Bytes stored = file.slice(member.entry->offset, member.entry->stored_size());
      measure_opened(member, options, ledger.claim(Claim::own(Part::compressed, stored)), problems, visit);
    }
  });

  const ZipDirectory directory = ZipDirectory::read(file);
  for (const Bytes& header : directory.headers) {
    ledger.claim(Part::headers, header);
  }
  ledger.claim(Part::signature, directory.signature);
  ledger.claim_padding();
  FileSizes own{.path = archive->file.path(), .parts = ledger.settle()};
  own.parts[Part::compressed] = 0;
  own.packed_size = own.parts.total();
  visit(own, diagnostics);
}

} // namespace

void measure_file(const InputFile& file, bool found, const MeasureOptions& options, Diagnostics& diagnostics,
                  const FileSizesVisitor& visit) {
  const Identity identity =
      found ? Measurer::identify_or_report(file, diagnostics) : identify(file.bytes(), diagnostics);
  if (!identity.bundle && (found || !identity.has_members())) {
    if (!found && !is_measurable(identity.kind)) {
      fail(Problem::wrong_input, "is ", identity.description, ", not an assembly or a ReadyToRun image",
           identity.advice.empty() ? "" : "; ", identity.advice);
    }
    Measurer(options, visit).measure(file, identity, {}, diagnostics);
    return;
  }

  const std::shared_ptr<const Bundle> container = open_container(file, identity);
  if (!options.members.empty()) {
    visit_members(container, options.members, diagnostics, [&](const OpenedMember& member, Diagnostics& problems) {
      if (member.is_named) {
        const bool is_packed = member.container->manifest.is_archive;
        measure_opened(member, options, is_packed ? std::optional(member.entry->stored_size()) : std::nullopt, problems,
                       visit);
      }
    });
  } else if (container->manifest.is_archive) {
    measure_archive(container, options, diagnostics, visit);
  } else {
    MeasureOptions in_bundle = options;
    in_bundle.open.bundle = container;
    Measurer(in_bundle, visit).measure_bundle(*container, diagnostics);
  }
}

} // namespace r2rscope
