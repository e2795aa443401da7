// The files that a single-file bundle or a zip archive holds.
#pragma once

#include "sources/input/identity.h"

#include <functional>
#include <memory>

namespace r2rscope {

/// Null for a file that has no members. Throws if an archive's directory is damaged.
std::shared_ptr<const Bundle> open_container(const InputFile& file, const Identity& identity);

struct OpenedMember {
  /// The innermost that holds it.
  std::shared_ptr<const Bundle> container;
  const BundleMember* entry = nullptr;
  /// From the outermost. Not escaped.
  std::string name;
  /// It was asked for by its own name.
  bool is_named = false;
  /// Empty if it could not be unpacked.
  InputFile file;
  /// Unreadable if that or identifying it failed, which is then a diagnostic.
  Identity identity{FileKind::unreadable, "unreadable"};
};

/// What it adds to the diagnostics, or throws, gets the member's name.
using MemberVisitor = std::function<void(const OpenedMember&, Diagnostics&)>;

/// Visits those that `names` mean, or all if there are none. A bundle in an archive is followed by its own members; an
/// archive in another is not opened. Throws if a name is no member's.
void visit_members(const std::shared_ptr<const Bundle>& container, std::span<const std::string> names,
                   Diagnostics& diagnostics, const MemberVisitor& visit);

} // namespace r2rscope
