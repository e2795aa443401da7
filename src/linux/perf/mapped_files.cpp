#include "linux/perf/mapped_files.h"

#include "base/ordered_map.h"
#include "linux/perf/changes.h"

#include <sys/utsname.h>

#include <algorithm>

namespace r2rscope::perf {
namespace {

namespace fs = std::filesystem;

using Verdict = MappedFile::Verdict;

bool is_of_this_machine(const Recording& recording) {
  utsname machine{};
  return ::uname(&machine) == 0 && recording.host_name() == static_cast<const char*>(machine.nodename);
}

/// Each mapping must be an image's code, or a piece of that whose protection changed for a while.
bool fits_mappings(const MappedFile& file) {
  std::vector<FilePages> whole;
  std::ranges::copy_if(file.executable, std::back_inserter(whole),
                       [&](FilePages pages) { return file.contents.with_code(pages) != nullptr; });
  return std::ranges::all_of(file.executable, [&](FilePages pages) {
    return !file.contents.is_managed(pages) || file.contents.is_other_member(pages) ||
           std::ranges::any_of(whole, [&](FilePages code) {
             return pages.offset >= code.offset && pages.offset + pages.size <= code.offset + code.size;
           });
  });
}

NamedImage name_image(const std::string& file, const FileImage& found, FilePages code, StoredCompanion companion) {
  NamedImage named{found.member.empty() ? file : concat(file, '/', found.member), std::move(companion)};
  named.mapping_address = 0 - found.base(0, code);
  const uint64_t code_offset = found.code.bytes.file_offset() - found.image->file().bytes().file_offset();
  named.parts.push_back(
      {raw(found.code.range.rva), {code_offset, found.code.bytes.size()}, Mapping::readable | Mapping::executable});

  // perf takes the lowest mapping for the base, and reads unwind tables through a mapping too. What lies past the
  // image belongs to something else.
  uint64_t end = 0;
  for (const AddressMap::Segment& segment : found.image->addresses().segments()) {
    end = std::max(end, align_up(uint64_t{raw(segment.range.end())}, 0x1000));
  }
  const InputFile stored = InputFile::open(named.companion.path);
  const ElfFile elf(stored.bytes());
  for (const ElfFile::Segment& segment : elf.segments()) {
    if (segment.type != ElfFile::load_segment ||
        found.code.range.contains(Rva{static_cast<uint32_t>(segment.address)})) {
      continue;
    }
    if (segment.address + segment.size > end) {
      named.has_unwind_tables = false;
    } else {
      // The last part stands for all the image's data, where memory events may point.
      const uint64_t size = segment.address > raw(found.code.range.rva) ? end - segment.address : segment.size;
      named.parts.push_back({segment.address, {segment.offset, size}, Mapping::readable});
    }
  }
  named.symbols = elf.symbols();
  std::ranges::sort(named.symbols, {}, &ElfFile::Symbol::address);
  return named;
}

void name_images(const std::string& path, MappedFile& file, const CompanionStore& store, Diagnostics& diagnostics) {
  for (const FilePages pages : file.executable) {
    if (const FileImage* found = file.verdict == Verdict::images ? file.contents.with_code(pages) : nullptr) {
      Diagnostics of_image;
      of_image.attempt(
          [&] { file.images.emplace(pages, name_image(path, *found, pages, store.get(*found->image, of_image))); });
      diagnostics.absorb(of_image, found->member);
    }
  }
}

/// Decides what a file is now, and whether it is still what was mapped.
class Examiner {
public:
  Examiner(const Recording& recording, fs::path root, uint64_t first_time)
      : root_(std::move(root)), first_time_(first_time) {
    if (root_.empty() && is_of_this_machine(recording)) {
      changes_.emplace(recording);
    }
  }

  void add_folder_of(const std::string& mapped_path) {
    if (const fs::path path = find_mapped_file(root_, mapped_path); names_assembly(path.native())) {
      folders_.insert(path.parent_path());
    }
  }

  const std::set<fs::path>& folders() const { return folders_; }

  Verdict examine(const std::string& mapped_path, const FileIdentity& identity, MappedFile& file,
                  Diagnostics& diagnostics) const {
    const bool is_assembly = names_assembly(mapped_path);
    if (is_assembly && file.has_build_id) { // Only we give an assembly one.
      return Verdict::native;
    }
    const fs::path path = find_mapped_file(root_, mapped_path);
    if (path.empty() && is_assembly) {
      diagnostics.add(Problem::input, root_.empty() ? "is not there; if it was in a container or on another machine, "
                                                      "give that root folder with --root"
                                                    : concat("is not below ", root_.native()));
      return Verdict::missing;
    }
    // Any program may be a bundle, but one that cannot be read is most likely none of our business.
    if (path.empty() || !(is_assembly ? diagnostics : Diagnostics::unreported()).attempt([&] {
          file.contents = ImageFile(path, folders_, diagnostics);
        })) {
      return is_assembly ? Verdict::unreadable : Verdict::native;
    }
    if (file.contents.empty() && !is_assembly) {
      return Verdict::native;
    }
    if (!fits_mappings(file)) {
      diagnostics.add(Problem::reference, "has changed since the recording: its code is not where the process had it");
      return Verdict::changed;
    }
    if (const std::string_view sign =
            changes_ ? changes_->sign_of_change(path, identity, std::max(file.first_mapped, first_time_)) : "";
        !sign.empty()) {
      diagnostics.add(Problem::reference,
                      concat("has changed since the recording: ", sign, "; if its bytes are the same, pass --root /"));
      return Verdict::changed;
    }
    return file.contents.empty() ? Verdict::native : Verdict::images;
  }

private:
  fs::path root_;
  uint64_t first_time_;
  /// None if the files are copies.
  std::optional<ChangeDetector> changes_;
  std::set<fs::path> folders_;
};

} // namespace

bool NamedImage::has_symbol_at(uint64_t rva) const {
  const auto next = std::ranges::upper_bound(symbols, rva, {}, &ElfFile::Symbol::address);
  return next != symbols.begin() && rva - next[-1].address < next[-1].size;
}

void MappedFiles::note_time(uint64_t time) {
  if (time != 0 && (first_time_ == 0 || time < first_time_)) {
    first_time_ = time;
  }
}

void MappedFiles::add(const Mapping& mapping, uint64_t time) {
  note_time(time);
  if (mapping.is_executable() && !mapping.is_shared()) {
    MappedFile& file = files_[{std::string(mapping.path), mapping.identity}];
    file.executable.insert(mapping.pages);
    file.first_mapped = std::min(file.first_mapped, time);
    file.has_build_id = mapping.build_id.has_value();
  }
}

void MappedFiles::resolve(const Recording& recording, const fs::path& root, const CompanionStore& store,
                          const Progress& progress, Diagnostics& diagnostics) {
  Examiner examiner(recording, root, first_time_);
  for (const auto& [key, file] : files_) {
    examiner.add_folder_of(key.first);
  }
  folders_ = examiner.folders();
  std::vector<decltype(files_)::pointer> files;
  files.reserve(files_.size());
  for (auto& entry : files_) {
    files.push_back(&entry);
  }
  // An export starts and ends on one thread, which leaves room for a second beside it.
  const Schedule schedule(files.size(), store.jobs() == 1 ? 1 : 2, files.size());
  const auto resolve_file = [&](size_t piece, Diagnostics& problems) {
    auto& [key, file] = *files[piece];
    file.verdict = examiner.examine(key.first, key.second, file, problems);
    name_images(key.first, file, store, problems);
  };
  ordered_map<Diagnostics>(schedule, stateless(resolve_file), [&](size_t piece, Diagnostics& problems) {
    diagnostics.absorb(problems, files[piece]->first.first);
    progress("exporting images", piece + 1, files.size());
  });
}

const MappedFile* MappedFiles::find(const Mapping& mapping) const {
  const auto found = files_.find({std::string(mapping.path), mapping.identity});
  return found != files_.end() ? &found->second : nullptr;
}

std::vector<const NamedImage*> MappedFiles::images() const {
  std::vector<const NamedImage*> all;
  for (const auto& [key, file] : files_) {
    for (const auto& [pages, image] : file.images) {
      all.push_back(&image);
    }
  }
  return all;
}

} // namespace r2rscope::perf
