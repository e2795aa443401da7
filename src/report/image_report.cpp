#include "report/image_report.h"

#include "os/path.h"
#include "report/keys.h"
#include "report/mibc_report.h"
#include "sources/capture/captured_code.h"
#include "sources/input/members.h"
#include "sources/r2r/image.h"

#include <array>
#include <functional>

namespace r2rscope {
namespace {

constexpr Key file_list_key{"files", ""};
constexpr Key file_path_key{"path", "File"};
constexpr Key kind_code_key{"kind", "", Style::hidden};
constexpr Key description_key{"description", "Kind"};
constexpr Key version_key{"r2r_version", "R2R"};
constexpr Key release_key{"release", "Release"};
constexpr Key architecture_key{"architecture", "Architecture"};
constexpr Key os_key{"os", "OS"};
constexpr Key machine_key{"machine", "Machine", Style::hex4};
constexpr Key image_base_key{"image_base", "ImageBase", Style::hex};
constexpr Key compiler_key{"compiler", "Compiler"};
constexpr Key composite_key{"composite", "Composite"};
constexpr Key header_sections_key{"sections", "Sections"};
constexpr Key section_id_key{"id", "Id"};

void describe_target(Sink& sink, Version version, const Target& target, uint32_t machine, const AddressMap& addresses) {
  sink.text(version_key, version);
  if (const std::string_view release = release_of(version); !release.empty()) {
    sink.string(release_key, release);
  }
  const std::string_view undecoded = target.undecoded_architecture.empty() ? "unknown" : target.undecoded_architecture;
  sink.string(architecture_key, target.architecture != nullptr ? target.architecture->traits().name : undecoded);
  sink.string(os_key, target.os != nullptr ? target.os->name : "unknown");
  sink.number(machine_key, machine);
  sink.number(image_base_key, static_cast<int64_t>(addresses.preferred_base()));
}

void describe_capture(Sink& sink, const Capture& capture, const AddressMap& addresses) {
  static constexpr Key format_key{"capture_version", "CaptureVersion"};
  static constexpr Key runtime_key{"runtime", "Runtime"};
  static constexpr Key bodies_key{"bodies", "Bodies"};
  static constexpr Key gaps_key{"missing", "Missing"};
  describe_target(sink, version_of(capture.runtime), target_of(capture.runtime), capture.runtime.machine, addresses);
  sink.number(format_key, capture.version);
  if (const std::string_view release = capture.text(capture.runtime.release); !release.empty()) {
    sink.string(runtime_key, release);
  }
  sink.number(bodies_key, static_cast<int64_t>(capture.bodies.size()));
  const Sink::Scope gaps = sink.list(gaps_key);
  for (const CapturedGap& gap : capture.gaps) {
    sink.string(Sink::no_key, capture.text(gap.message));
    sink.flush_if_large();
  }
}

void describe_header(Sink& sink, const ImageHeader& header, Diagnostics& diagnostics) {
  describe_target(sink, header.version, header.target, header.machine, header.addresses);
  diagnostics.attempt([&] {
    if (const std::string_view compiler = header.compiler(); !compiler.empty()) {
      sink.string(compiler_key, compiler);
    }
    if (const std::string_view owner = header.owner_composite(); !owner.empty()) {
      sink.string(composite_key, owner);
    }
  });
  sink.flags(key::flags, {header_flag_names(), header.table.flags});

  const Sink::Scope sections = sink.list(header_sections_key);
  for (const SectionEntry& section : header.table.sections) {
    const Sink::Scope row = sink.item(Layout::line);
    sink.number(section_id_key, static_cast<uint32_t>(section.id));
    sink.address(key::rva, section.range.rva);
    sink.number(key::size, section.range.size);
    sink.string(key::title, section_name(section.id));
  }
}

/// `open` gives the file, which lasts as long as the result is used only if the caller keeps it.
Identity describe_contents(Sink& sink, const std::filesystem::path& path, const std::function<InputFile()>& open,
                           Diagnostics& diagnostics, const OpenedMember* member = nullptr) {
  static constexpr Key bundle_version_key{"bundle_version", "BundleVersion"};
  static constexpr Key compressed_key{"compressed_size", "CompressedSize"};
  Diagnostics problems;
  InputFile file;
  Identity identity{FileKind::unreadable, "unreadable"};
  std::optional<Capture> capture;
  problems.attempt([&] {
    file = open();
    const Identity found = identify(file.bytes(), problems);
    if (found.kind == FileKind::capture) {
      capture = Capture::read(file.bytes(), problems);
    }
    identity = found;
  });
  sink.flush_if_large();
  const Sink::Scope record = sink.item(Layout::paragraph);
  sink.string(file_path_key, text_of(path));
  sink.string(kind_code_key, file_kind_code(identity.kind));
  std::string_view description = identity.description;
  for (const std::string_view article : {"a ", "an "}) {
    description.remove_prefix(description.starts_with(article) ? article.size() : 0);
  }
  sink.string(description_key, description);
  sink.number(key::size, static_cast<int64_t>(file.bytes().size()));
  if (member != nullptr) {
    sink.string(key::member, member->name);
    sink.number(compressed_key, static_cast<int64_t>(member->entry->compressed_size));
  }
  if (identity.bundle) {
    sink.number(bundle_version_key, identity.bundle->version);
  }
  if (capture) {
    problems.attempt([&] { describe_capture(sink, *capture, CaptureLayout::of(*capture, {}, problems).addresses); });
  } else if (identity.header) {
    describe_header(sink, *identity.header, problems);
  } else if (identity.kind == FileKind::mibc) {
    problems.attempt([&] { describe_mibc(sink, Mibc(file.bytes(), problems)); });
  }
  diagnostics.absorb(problems, text_of(path));
  return identity;
}

} // namespace

Sink::Scope begin_files(Sink& sink, bool brief) {
  static constexpr auto columns = std::to_array<TableColumn>({{&description_key, -24},
                                                              {&version_key, -5},
                                                              {&os_key, -7},
                                                              {&architecture_key, -12},
                                                              {&compiler_key, -26},
                                                              {&file_path_key, 0}});
  return brief ? sink.table(file_list_key, columns) : sink.list(file_list_key);
}

void describe_file(Sink& sink, const GivenFile& given, Diagnostics& diagnostics) {
  InputFile file;
  const Identity identity =
      describe_contents(sink, given.path, [&] { return file = InputFile::open(given.path); }, diagnostics);
  if (!identity.bundle && (!identity.has_members() || given.is_found)) {
    return;
  }
  Diagnostics problems;
  problems.attempt([&] {
    visit_members(open_container(file, identity), {}, Diagnostics::unreported(),
                  [&](const OpenedMember& member, Diagnostics&) {
                    const InputFile& container = member.container->file;
                    // One that failed is opened again, for the reason.
                    const auto open = [&] {
                      return member.file.path().empty() ? open_member(container, *member.entry) : member.file;
                    };
                    describe_contents(sink, member_path(container, *member.entry), open, diagnostics, &member);
                  });
  });
  diagnostics.absorb(problems, text_of(given.path));
}

void describe_images(Sink& sink, std::span<const OpenedSource> images, bool visible, Diagnostics& diagnostics) {
  static constexpr Key image_key{"image", ""};
  static constexpr Key members_key{"members", ""};
  static constexpr Key hidden_image_key{"image", "", Style::hidden};
  static constexpr Key hidden_members_key{"members", "", Style::hidden};
  const auto describe = [&](const Key& key, const OpenedSource& input) {
    const Sink::Scope record = sink.record(key, Layout::paragraph);
    sink.string(file_path_key, text_of(input.image->file().path()));
    if (const CapturedCode* capture = as_capture(*input.image)) {
      diagnostics.attempt([&] { describe_capture(sink, capture->records(), capture->addresses()); });
    } else {
      describe_header(sink, require_image(*input.image).header(), diagnostics);
    }
  };
  const bool is_bundle = !images.front().member.empty();
  describe(visible && !is_bundle ? image_key : hidden_image_key, images.front());
  if (is_bundle) {
    const Sink::Scope members = sink.list(visible ? members_key : hidden_members_key);
    for (const OpenedSource& image : images) {
      describe(Sink::no_key, image);
    }
  }
}

void describe_diagnostics(Sink& sink, std::span<const Diagnostic> diagnostics) {
  static constexpr Key list_key{"diagnostics", "", Style::hidden};
  static constexpr Key code_key{"code", ""};
  static constexpr Key message_key{"message", ""};
  const Sink::Scope list = sink.list(list_key);
  for (const Diagnostic& diagnostic : diagnostics) {
    const Sink::Scope item = sink.item(Layout::paragraph);
    sink.string(code_key, problem_code(diagnostic.problem));
    sink.string(message_key, diagnostic.message);
  }
}

} // namespace r2rscope
