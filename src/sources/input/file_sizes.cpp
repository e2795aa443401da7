#include "sources/input/file_sizes.h"

#include "base/escape.h"
#include "formats/bundle/member_names.h"
#include "formats/pe/pe_file.h"
#include "model/size/shared_bodies.h"
#include "sources/input/identity.h"
#include "sources/input/input.h"
#include "sources/r2r/size/assembly_claims.h"
#include "sources/r2r/size/envelope.h"
#include "sources/r2r/size/image_claims.h"
#include "sources/r2r/size/leftovers.h"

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

uint64_t stored_size(const BundleMember& member) {
  return member.compressed_size != 0 ? member.compressed_size : member.size;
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
        const Bytes stored = file.as("bundle member").slice(member.offset, stored_size(member));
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
      own.parts[Part::compressed] -= stored_size(*member);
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

} // namespace

void measure_file(const InputFile& file, bool found, const MeasureOptions& options, Diagnostics& diagnostics,
                  const FileSizesVisitor& visit) {
  Identity identity = found ? Measurer::identify_or_report(file, diagnostics) : identify(file.bytes(), diagnostics);
  if (!identity.bundle) {
    if (!found && !is_measurable(identity.kind)) {
      fail(Problem::wrong_input, "is ", identity.description, ", not an assembly or a ReadyToRun image",
           identity.advice.empty() ? "" : "; ", identity.advice);
    }
    Measurer(options, visit).measure(file, identity, {}, diagnostics);
    return;
  }
  MeasureOptions in_bundle = options;
  in_bundle.open.bundle = std::make_shared<const Bundle>(Bundle{file, std::move(*identity.bundle)});
  const Bundle& bundle = *in_bundle.open.bundle;
  const Measurer measurer(in_bundle, visit);
  if (options.members.empty()) {
    measurer.measure_bundle(bundle, diagnostics);
    return;
  }
  for (const BundleMember* member : named_members(bundle.manifest, options.members)) {
    measurer.measure_member(bundle, *member, diagnostics);
  }
}

} // namespace r2rscope
