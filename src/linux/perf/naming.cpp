// Records are not in order of time, so a sample can come before the mapping that it fell in. A first walk therefore
// collects the mappings, and a second counts and writes.

#include "linux/perf/naming.h"
#include "linux/perf/jit_code.h"
#include "linux/perf/jit_companions.h"
#include "linux/process/collected_code.h"
#include "linux/process/live_process.h"
#include "sources/capture/captured_code.h"

#include <algorithm>

namespace r2rscope::perf {
namespace {

namespace fs = std::filesystem;

/// perf consults a perf map only for memory that has no file.
constexpr std::string_view anonymous = "//anon";

/// The managed code of one process.
class ProcessCode {
public:
  struct Region {
    uint64_t end = 0;
    Place place = Place::elsewhere;
    const NamedImage* image = nullptr;
  };

  void add_image(uint64_t start, Region region) { images_.emplace(start, region); }

  bool is_managed() const { return !images_.empty(); }
  JitCode& jit() { return jit_; }
  const JitCode& jit() const { return jit_; }

  /// All that the process ever used, as far as the recording tells.
  AddressRanges occupied;
  /// Of its JIT code. They cover what `jit` would name.
  std::vector<NamedImage> companions;

  Place place_of(uint64_t address) const {
    if (const auto next = images_.upper_bound(address);
        next != images_.begin() && address < std::prev(next)->second.end) {
      const auto& [start, region] = *std::prev(next);
      const NamedImage* image = region.image;
      if (image == nullptr) {
        return region.place;
      }
      return image->has_symbol_at(address - start + image->mapping_address) ? Place::named : Place::between_methods;
    }
    if (jit_.heaps().find(address) &&
        std::ranges::any_of(companions, [&](const NamedImage& each) { return each.has_symbol_at(address); })) {
      return Place::jit_captured;
    }
    // Other runtimes make code too.
    switch (images_.empty() ? JitCode::Naming::not_jit_code : jit_.naming_of(address)) {
    case JitCode::Naming::listed: return Place::jit_listed;
    case JitCode::Naming::not_listed: return Place::jit_not_listed;
    case JitCode::Naming::no_map: return Place::jit_without_map;
    case JitCode::Naming::not_jit_code: break;
    }
    return Place::elsewhere;
  }

private:
  std::map<uint64_t, Region> images_;
  JitCode jit_;
};

class Namer {
public:
  Namer(Recording& recording, const NamingSources& sources, const Progress& progress, Diagnostics& diagnostics)
      : recording_(recording), root_(sources.root.empty() ? sources.root : fs::absolute(sources.root)),
        captures_(sources.captures), progress_(progress), diagnostics_(diagnostics) {}

  NamingSummary run(OutputFile& out, const CompanionStore& store) {
    walk("reading", [&](const Recording::Record& record) { collect(record); });
    files_.resolve(recording_, root_, store, progress_, diagnostics_);
    place_images();
    for (const InputFile& file : captures_) {
      Diagnostics problems;
      problems.attempt([&] { add_capture(file, store, problems); });
      diagnostics_.absorb(problems, file.path().native());
    }
    for (auto& [pid, process] : processes_) {
      if (process.companions.empty() && process.is_managed()) {
        add_running_code(pid, process, store);
      }
      process.jit().find_names(pid, store, diagnostics_);
    }

    RecordingWriter writer(recording_, out);
    walk("writing", [&](const Recording::Record& record) { rewrite(record, writer); });
    std::vector<BuildIdEntry> ids;
    for (const NamedImage* image : files_.images()) {
      ids.push_back(BuildIdEntry::of_user_file(image->path, image->companion.id));
      summary_.exported += image->companion.was_current ? 0 : 1;
      if (!image->has_unwind_tables && recording_.has_user_stacks()) {
        summary_.without_unwinding.push_back(image->path);
      }
    }
    summary_.images = ids.size();
    for (const auto& [pid, process] : processes_) {
      if (const std::optional<JitCode::StandIn>& file = process.jit().stand_in()) {
        ids.push_back(BuildIdEntry::of_user_file(file->path, file->id));
      }
      for (const NamedImage& each : process.companions) {
        ids.push_back(BuildIdEntry::of_user_file(each.path, each.companion.id));
      }
    }
    writer.finish([&](BuildIdEntry entry, ByteWriter& table) { write_rooted(entry, table); }, ids, diagnostics_);
    return summary_;
  }

private:
  struct Placed {
    uint32_t pid = 0;
    uint64_t start = 0;
    FilePages pages;
    const MappedFile* file = nullptr;

    friend auto operator<=>(const Placed&, const Placed&) = default;
  };

  template <class Visit> void walk(std::string_view doing, const Visit& visit) {
    size_t count = 0;
    recording_.walk(
        [&](const Recording::Record& record) {
          if (++count % 1024 == 0) {
            progress_(doing, record.payload.offset - recording_.records().offset, recording_.records().size);
          }
          visit(record);
        },
        diagnostics_);
  }

  static bool is_code_heap(const Mapping& mapping) {
    return mapping.is_executable() && (mapping.path.starts_with(double_mapped_file) || mapping.path == anonymous);
  }

  static bool is_user_mapping(const Recording::Record& record) {
    return record.header.type == RecordType::mapping && record.header.is_user_mode();
  }

  void collect(const Recording::Record& record) {
    if (record.header.type == RecordType::sample) {
      files_.note_time(recording_.read_sample(record.bytes).value_or(Sample{}).time);
    }
    if (!is_user_mapping(record)) {
      return;
    }
    const Mapping mapping = Mapping::read(record.bytes);
    if (mapping.protection != 0) {
      processes_[mapping.pid].occupied.add(mapping.start, mapping.end());
    }
    if (!mapping.is_executable()) {
      return;
    }
    if (is_code_heap(mapping)) {
      processes_[mapping.pid].jit().add_heap(mapping.start, mapping.end());
      return;
    }
    if (const fs::path name = fs::path(mapping.path).filename();
        name.native().starts_with("jit-") && name.extension() == ".dump") {
      processes_[mapping.pid].jit().set_jitdump(find_mapped_file(root_, mapping.path));
    }
    files_.add(mapping, recording_.time_of(mapping));
    if (const MappedFile* file = files_.find(mapping)) {
      placed_.insert({mapping.pid, mapping.start, mapping.pages, file});
    }
  }

  void place_images() {
    for (const auto& [pid, start, pages, file] : placed_) {
      ProcessCode::Region region{start + pages.size};
      const bool is_host = !file->contents.empty() && !file->contents.is_managed(pages);
      switch (is_host ? MappedFile::Verdict::native : file->verdict) {
      case MappedFile::Verdict::native: continue;
      case MappedFile::Verdict::missing: region.place = Place::missing_image; break;
      case MappedFile::Verdict::changed: region.place = Place::changed_image; break;
      case MappedFile::Verdict::unreadable: region.place = Place::unreadable_image; break;
      case MappedFile::Verdict::images:
        if (file->contents.with_code(pages) == nullptr) {
          continue;
        }
        region.place = Place::unreadable_image;
        region.image = file->images.contains(pages) ? &file->images.at(pages) : nullptr;
        break;
      }
      processes_[pid].add_image(start, region);
    }
  }

  /// A capture does not say which process it is of, but addresses are drawn at random for each.
  void add_capture(const InputFile& file, const CompanionStore& store, Diagnostics& diagnostics) {
    const std::unique_ptr<const CodeSource> capture = CapturedCode::open(file, {files_.folders()}, diagnostics);
    ProcessCode* owner = nullptr;
    size_t most = 0;
    for (auto& [pid, process] : processes_) {
      const AddressRanges& heaps = process.jit().heaps();
      if (const size_t count = heaps.all().empty() ? 0 : count_bodies_in(*capture, heaps); count > most) {
        most = count;
        owner = &process;
      }
    }
    if (owner == nullptr) {
      fail(Problem::reference, "is not of a process in this recording: none had JIT code at its addresses");
    }
    if (!owner->companions.empty()) {
      fail(Problem::usage, "is of the same process as a capture before it");
    }
    owner->companions = export_jit_code(*capture, fs::absolute(file.path()).native() + " (code)", owner->jit().heaps(),
                                        owner->occupied, store, diagnostics);
  }

  /// Another process may have the id by now, but not the same files at the same addresses.
  bool is_recorded(uint32_t pid, const AddressSpace& running) const {
    const std::vector<ProcessMapping> mappings = running.mappings();
    return std::any_of(placed_.lower_bound({pid}), placed_.end(), [&](const Placed& placed) {
      const auto now = std::ranges::lower_bound(mappings, placed.start, {}, &ProcessMapping::start);
      return placed.pid == pid && placed.file->verdict == MappedFile::Verdict::images && now != mappings.end() &&
             now->start == placed.start && now->pages == placed.pages;
    });
  }

  /// As a rule the process has ended, and nothing comes of this.
  void add_running_code(uint32_t pid, ProcessCode& process, const CompanionStore& store) {
    std::optional<LiveProcess> running;
    std::optional<CodeCollector> collector;
    succeeds([&] {
      if (is_recorded(pid, running.emplace(static_cast<int>(pid)))) {
        collector.emplace(*running);
      }
    });
    if (!collector) {
      return;
    }
    Diagnostics problems;
    problems.attempt([&] {
      const std::unique_ptr<const CodeSource> capture = open_collected(*collector, collector->all_bodies(), problems);
      process.companions = export_jit_code(*capture, concat("/proc/", pid, "/jit (code)"), process.jit().heaps(),
                                           process.occupied, store, problems);
    });
    diagnostics_.absorb(problems, concat("process ", pid));
  }

  void rewrite(const Recording::Record& record, RecordingWriter& writer) {
    if (is_user_mapping(record)) {
      const Mapping mapping = Mapping::read(record.bytes);
      rewrite(mapping, writer.records());
      cover(mapping, writer.records());
    } else if (record.header.type == RecordType::build_id) {
      write_rooted(BuildIdEntry::read(record.bytes), writer.records());
    } else {
      if (record.header.type == RecordType::sample) {
        ++summary_.samples.at(static_cast<size_t>(place_of(record)));
      }
      writer.copy(record);
    }
  }

  Place place_of(const Recording::Record& record) const {
    const std::optional<Sample> sample = recording_.read_sample(record.bytes);
    const auto process = sample ? processes_.find(sample->pid) : processes_.end();
    return sample && process != processes_.end() ? process->second.place_of(sample->address) : Place::elsewhere;
  }

  void rewrite(Mapping mapping, ByteWriter& out) const {
    const MappedFile* file = files_.find(mapping);
    std::string path;
    if (is_code_heap(mapping)) {
      path = anonymous;
      mapping.identity = {};
      if (const std::optional<JitCode::StandIn>& code = processes_.at(mapping.pid).jit().stand_in()) {
        path = code->path;
        mapping.build_id = code->id;
        mapping.pages.offset = code->offset_of(mapping.start);
      }
    } else if (file == nullptr || file->verdict != MappedFile::Verdict::images ||
               !file->contents.is_managed(mapping.pages)) {
      // Under its own name, perf would take an assembly that changed for a later load of the new one.
      const bool is_stale =
          file != nullptr && file->verdict == MappedFile::Verdict::changed && names_assembly(mapping.path);
      path = is_stale ? concat(mapping.path, " (changed)") : rooted(mapping.path);
    } else if (const auto image = file->images.find(mapping.pages);
               image != file->images.end() && mapping.is_executable()) {
      write_parts(mapping, image->second, out);
      return;
    } else if (mapping.is_shared()) {
      path = concat(mapping.path, " (flat)"); // Or perf would take it for the image's base.
    } else if (mapping.is_executable() && file->contents.with_code(mapping.pages) != nullptr) {
      path = mapping.path;
    } else {
      return; // The parts cover it, and it would replace them.
    }
    mapping.path = path;
    mapping.write(out);
  }

  /// A later mapping replaces an earlier one, so the companions of JIT code follow each that lies where they do.
  void cover(const Mapping& below, ByteWriter& out) const {
    const auto process = processes_.find(below.pid);
    if (process == processes_.end()) {
      return;
    }
    for (const NamedImage& companion : process->second.companions) {
      for (const NamedImage::Part& part : companion.parts) {
        const bool is_code = (part.protection & Mapping::executable) != 0;
        Mapping mapping = below;
        mapping.start = is_code ? std::max(part.address, below.start) : part.address;
        const uint64_t end = std::min(part.address + part.pages.size, is_code ? below.end() : UINT64_MAX);
        const bool overlaps = mapping.start < below.end() && below.start < end;
        if (is_code ? overlaps && is_code_heap(below) : overlaps || is_code_heap(below)) {
          mapping.path = companion.path;
          mapping.build_id = companion.companion.id;
          mapping.pages = {part.pages.offset + (mapping.start - part.address), end - mapping.start};
          mapping.protection = part.protection;
          mapping.write(out);
        }
      }
    }
  }

  static void write_parts(Mapping mapping, const NamedImage& image, ByteWriter& out) {
    const uint64_t base = mapping.start - image.mapping_address;
    mapping.path = image.path;
    mapping.build_id = image.companion.id;
    for (const NamedImage::Part& part : image.parts) {
      mapping.start = base + part.address;
      mapping.pages = part.pages;
      mapping.protection = part.protection;
      mapping.write(out);
    }
  }

  /// perf's own option for another root would also move its build-id cache there.
  std::string rooted(std::string_view path) const {
    const fs::path found = root_.empty() || names_assembly(path) ? fs::path() : find_mapped_file(root_, path);
    return found.empty() ? std::string(path) : found.native();
  }

  void write_rooted(BuildIdEntry entry, ByteWriter& out) const {
    const std::string path = entry.header.is_user_mode() ? rooted(entry.path) : std::string(entry.path);
    entry.path = path;
    entry.write(out);
  }

  Recording& recording_;
  fs::path root_;
  std::span<const InputFile> captures_;
  const Progress& progress_;
  Diagnostics& diagnostics_;
  MappedFiles files_;
  std::set<Placed> placed_;
  std::unordered_map<uint32_t, ProcessCode> processes_;
  NamingSummary summary_;
};

} // namespace

NamingSummary name_recording(Recording& recording, OutputFile& out, const NamingSources& sources,
                             const CompanionStore& store, const Progress& progress, Diagnostics& diagnostics) {
  return Namer(recording, sources, progress, diagnostics).run(out, store);
}

} // namespace r2rscope::perf
