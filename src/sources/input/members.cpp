#include "sources/input/members.h"

#include "base/escape.h"
#include "base/limits.h"
#include "formats/bundle/member_names.h"
#include "formats/zip/zip_directory.h"

#include <algorithm>
#include <set>

namespace r2rscope {
namespace {

void count_contents(uint64_t& total, const BundleManifest& manifest) {
  for (const BundleMember& member : manifest.members) {
    total += std::min<uint64_t>(member.size, limits::bundle_contents + 1);
    if (total > limits::bundle_contents) {
      fail(Problem::limit, "unpacks to more than the limit of ", limits::bundle_contents >> 20, " MiB");
    }
  }
}

BundleManifest read_archive_manifest(Bytes file) {
  BundleManifest manifest{.is_archive = true};
  for (const ZipEntry& entry : ZipDirectory::read(file).files) {
    const bool is_stored = entry.packing == ZipEntry::Packing::stored;
    manifest.members.push_back({.name = entry.name,
                                .offset = entry.stored.file_offset() - file.file_offset(),
                                .size = is_stored ? entry.stored.size() : entry.size,
                                .compressed_size = is_stored ? 0 : entry.stored.size(),
                                .checksum = entry.checksum,
                                .obstacle = entry.obstacle()});
  }
  uint64_t total = 0;
  count_contents(total, manifest);
  return manifest;
}

class MemberWalk {
public:
  MemberWalk(std::span<const std::string> names, Diagnostics& diagnostics, const MemberVisitor& visit)
      : names_(names), diagnostics_(diagnostics), visit_(visit) {}

  void run(const std::shared_ptr<const Bundle>& container) {
    count_contents(total_size_, container->manifest);
    const std::set<const BundleMember*> named = find_named(container->manifest);
    const bool seeks_deeper = container->manifest.is_archive && found_.size() < names_.size();
    if (!seeks_deeper) {
      require_names();
    }
    for (const BundleMember& entry : container->manifest.members) {
      const bool is_wanted = names_.empty() || named.contains(&entry);
      if (is_wanted || seeks_deeper) {
        OpenedMember member{container, &entry, std::string(entry.name), named.contains(&entry)};
        open(member, is_wanted);
        if (container->manifest.is_archive && member.identity.bundle) {
          visit_bundle(member, is_wanted);
        }
      }
    }
    require_names();
  }

private:
  std::set<const BundleMember*> find_named(const BundleManifest& manifest) {
    std::set<const BundleMember*> named;
    for (const std::string& name : names_) {
      for (const BundleMember* member : members_named(manifest, name)) {
        named.insert(member);
        found_.insert(&name);
      }
    }
    return named;
  }

  void require_names() const {
    for (const std::string& name : names_) {
      if (!found_.contains(&name)) {
        fail(Problem::wrong_input, "has no member ", Escaped{name}, "; `info` lists those that it has");
      }
    }
  }

  void open(OpenedMember& member, bool is_wanted) {
    Diagnostics of_member;
    of_member.attempt([&] {
      member.file = open_member(member.container->file, *member.entry);
      member.identity = identify(member.file.bytes(), Diagnostics::unreported());
    });
    if (is_wanted) {
      of_member.attempt([&] { visit_(member, of_member); });
      diagnostics_.absorb(of_member, concat(Escaped{member.name}));
    }
  }

  void visit_bundle(const OpenedMember& outer, bool wants_all) {
    const std::shared_ptr<const Bundle> bundle = open_container(outer.file, outer.identity);
    count_contents(total_size_, bundle->manifest);
    const std::set<const BundleMember*> named = find_named(bundle->manifest);
    for (const BundleMember& entry : bundle->manifest.members) {
      if (wants_all || named.contains(&entry)) {
        OpenedMember member{bundle, &entry, concat(outer.name, '/', entry.name), named.contains(&entry)};
        open(member, true);
      }
    }
  }

  std::span<const std::string> names_;
  Diagnostics& diagnostics_;
  const MemberVisitor& visit_;
  std::set<const std::string*> found_;
  uint64_t total_size_ = 0;
};

} // namespace

std::shared_ptr<const Bundle> open_container(const InputFile& file, const Identity& identity) {
  if (identity.kind == FileKind::archive) {
    return std::make_shared<const Bundle>(Bundle{file, read_archive_manifest(file.bytes())});
  }
  return identity.bundle ? std::make_shared<const Bundle>(Bundle{file, *identity.bundle}) : nullptr;
}

void visit_members(const std::shared_ptr<const Bundle>& container, std::span<const std::string> names,
                   Diagnostics& diagnostics, const MemberVisitor& visit) {
  MemberWalk(names, diagnostics, visit).run(container);
}

} // namespace r2rscope
