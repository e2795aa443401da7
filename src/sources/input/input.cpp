#include "sources/input/input.h"

#include "base/escape.h"
#include "formats/bundle/member_names.h"
#include "formats/pe/pe_file.h"
#include "sources/capture/captured_code.h"
#include "sources/input/identity.h"
#include "sources/r2r/image.h"

#include <algorithm>

namespace r2rscope {
namespace {

/// The composite of a component is a member too.
bool has_own_code(const InputFile& member) {
  return identify(member.bytes(), Diagnostics::unreported()).has_own_code();
}

} // namespace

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
  Identity identity = identify(file.bytes(), diagnostics);
  if (!identity.bundle) {
    if (!members.empty()) {
      fail(Problem::wrong_input, "is ", identity.description, ", not a single-file bundle, so it has no members");
    }
    images.push_back({"", open_source(file, options, diagnostics)});
    return images;
  }

  const auto bundle = std::make_shared<const Bundle>(Bundle{file, std::move(*identity.bundle)});
  options.bundle = bundle;
  const std::vector<const BundleMember*> named = named_members(bundle->manifest, members);
  for (const BundleMember& member : bundle->manifest.members) {
    const bool is_named = std::ranges::binary_search(named, &member);
    Diagnostics of_member;
    of_member.attempt([&] {
      if (is_named || members.empty()) {
        if (const InputFile contents = open_member(file, member); is_named || has_own_code(contents)) {
          images.push_back({concat(Escaped{member.name}), open_source(contents, options, of_member)});
        }
      }
    });
    diagnostics.absorb(of_member, concat(Escaped{member.name}));
  }
  if (images.empty()) {
    fail(Problem::wrong_input, "is a single-file bundle",
         members.empty() ? " with no ReadyToRun image in it; publish it with -p:PublishReadyToRun=true"
                         : ", but no member that was named can be read");
  }
  return images;
}

} // namespace r2rscope
