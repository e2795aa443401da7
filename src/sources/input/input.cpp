#include "sources/input/input.h"

#include "base/escape.h"
#include "formats/pe/pe_file.h"
#include "sources/capture/captured_code.h"
#include "sources/input/members.h"
#include "sources/r2r/image.h"

#include <algorithm>

namespace r2rscope {
std::unique_ptr<const CodeSource> open_source(const InputFile& file, const OpenOptions& options,
                                              Diagnostics& diagnostics) {
  if (Capture::has_signature(file.bytes())) {
    return CapturedCode::open(file, options, diagnostics);
  }
  return R2rImage::open(file, options, diagnostics);
}

std::unique_ptr<const CodeSource> open_il_only(const InputFile& file, const OpenOptions& options,
                                               Diagnostics& diagnostics) {
  // With no code, any target will do.
  constexpr uint16_t x64 = 0x8664;
  const PeFile pe(file.bytes());
  const ImageHeader header{.addresses = pe.addresses(),
                           .target = target_of_machine(x64),
                           .metadata = pe.cli_header().value_or(CliHeader{}).metadata};
  return std::make_unique<const R2rImage>(file, header, options, diagnostics);
}

std::vector<OpenedSource> open_input(const InputFile& file, OpenOptions options, std::span<const std::string> members,
                                     Diagnostics& diagnostics) {
  std::vector<OpenedSource> images;
  const Identity identity = identify(file.bytes(), diagnostics);
  if (!identity.has_members()) {
    if (!members.empty()) {
      fail(Problem::wrong_input, "is ", identity.description,
           ", not a single-file bundle or an archive, so it has no members");
    }
    images.push_back({"", open_source(file, options, diagnostics)});
    return images;
  }

  std::string remedy = "publish it with -p:PublishReadyToRun=true";
  visit_members(
      open_container(file, identity), members, diagnostics, [&](const OpenedMember& member, Diagnostics& problems) {
        const Identity& found = member.identity;
        if (found.kind == FileKind::assembly_store) {
          remedy = concat(Escaped{member.name}, " is ", found.description, "; ", found.advice);
        }
        // The composite of a component is a member too.
        if (found.has_own_code() || (member.is_named && !found.bundle && found.kind != FileKind::unreadable)) {
          options.bundle = member.container;
          images.push_back({concat(Escaped{member.name}), open_source(member.file, options, problems)});
        }
      });
  if (images.empty()) {
    fail(Problem::wrong_input, "is ", identity.description,
         members.empty() ? " with no ReadyToRun image in it; " + remedy : ", but no member that was named can be read");
  }
  return images;
}

} // namespace r2rscope
