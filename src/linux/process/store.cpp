#include "linux/process/store.h"

#include "os/environment.h"
#include "os/files.h"
#include "sources/input/write_guards.h"

#include <algorithm>
#include <cctype>

namespace r2rscope {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view our_folder = "r2rscope";

/// Tools paste these paths into shell commands, and an image's name is not ours to trust.
std::string plain_name(const CodeSource& image) {
  std::string name = image_name(image).substr(0, 200);
  std::ranges::replace_if(name, [](unsigned char each) { return std::isalnum(each) == 0 && each != '.'; }, '_');
  return name.starts_with('.') || name.empty() ? '_' + name : name;
}

/// Another build of this program may write another companion, a PDB may have come or gone, and the companion holds
/// its own folder's path.
std::string made_from(const CodeSource& image, const fs::path& folder) {
  std::error_code unknown;
  Text text;
  text << "program " << fs::file_size(own_program(), unknown) << ' '
       << fs::last_write_time(own_program(), unknown).time_since_epoch().count() << "\npdbs ";
  for (const ModuleIndex module : image.modules().compiled()) {
    text << (image.originals().pdb(module) != nullptr ? '+' : '-');
  }
  text << "\nfolder " << folder.native() << '\n';
  return text.str();
}

bool has_contents(const fs::path& path, std::string_view contents) {
  std::error_code missing;
  return fs::is_regular_file(path, missing) && InputFile::open(path).bytes().chars() == contents;
}

void write_whole(const fs::path& path, std::string_view contents) {
  OutputFile file(path, spare_dotnet_files);
  file.write(contents);
  file.commit();
}

void link_to(const fs::path& target, const fs::path& link) {
  std::error_code error;
  if (fs::read_symlink(link, error) == target) {
    return;
  }
  make_folder(link.parent_path());
  fs::remove(link, error);
  fs::create_symlink(target, link, error);
  if (error && error != std::errc::file_exists) {
    fail(Problem::output, "cannot make the link ", link.native(), ": ", error.message());
  }
}

} // namespace

fs::path own_program() { return fs::read_symlink("/proc/self/exe"); }

fs::path CompanionStore::default_folder() {
  const std::string_view home = environment("HOME");
  if (home.empty()) {
    fail(Problem::usage, "HOME is not set, so there is no default folder for companions");
  }
  return fs::path(home) / ".debug";
}

CompanionStore::CompanionStore(const fs::path& folder, Reader reader, unsigned jobs)
    : folder_(fs::absolute(folder).lexically_normal()), reader_(reader), jobs_(jobs) {}

StoredCompanion CompanionStore::get(const CodeSource& image, Diagnostics& diagnostics,
                                    const ProcessPlacement& placement) const {
  const BuildId id = build_id(image, placement.tables);
  const fs::path relative = fs::path(our_folder) / plain_name(image) / concat(HexBytes{id});
  const fs::path folder = folder_ / relative;
  const std::string full_stamp = made_from(image, folder);
  const std::string stamp = full_stamp + (reader_ == Reader::debugger ? "" : "no variables\n");
  std::error_code missing;
  const bool is_current = fs::exists(folder / "elf", missing) &&
                          (has_contents(folder / "made-from", stamp) || has_contents(folder / "made-from", full_stamp));
  if (!is_current) {
    make_folder(folder);
    fs::remove(folder / "made-from", missing);
    Diagnostics problems;
    export_to(folder, image, placement, problems);
    image.modules().report_missing(problems);
    // One that lacks something is made again next time, when that may have been put right. Nothing tells what
    // that of a capture lacks.
    if (problems.empty() && !image.traits().is_of_process) {
      write_whole(folder / "made-from", stamp);
    }
    diagnostics.absorb(problems);
  }
  image.originals().report_unused(diagnostics);
  link_id(id, relative);
  return {folder / "elf", id, is_current};
}

void CompanionStore::put_private(std::string_view name, const BuildId& id,
                                 const std::function<void(Output&)>& write) const {
  const fs::path relative = fs::path(our_folder) / name / concat(HexBytes{id});
  make_folder(folder_ / relative);
  OutputFile file(folder_ / relative / "elf", spare_dotnet_files);
  file.keep_private();
  write(file);
  file.commit();
  link_id(id, relative);
}

void CompanionStore::link_id(const BuildId& id, const fs::path& relative) const {
  const std::string digits = concat(HexBytes{id});
  link_to("../.." / relative, folder_ / ".build-id" / digits.substr(0, 2) / digits.substr(2));
}

void CompanionStore::export_to(const fs::path& folder, const CodeSource& image, const ProcessPlacement& placement,
                               Diagnostics& diagnostics) const {
  const IlListing listing(image, folder / (plain_name(image) + ".il"), diagnostics, jobs_);
  OutputFile companion(folder / "elf", spare_dotnet_files);
  if (image.traits().is_of_process) {
    companion.keep_private();
  }
  write_companion(companion, listing.recorded_name(), image,
                  {.listing = &listing,
                   .jobs = jobs_,
                   .variables = reader_ == Reader::debugger,
                   .cells = true,
                   .placement = placement},
                  diagnostics);
  companion.commit();
}

fs::path CompanionStore::put(std::string_view name, std::string_view contents) const {
  const fs::path path = folder_ / our_folder / name;
  if (!has_contents(path, contents)) {
    make_folder(path.parent_path());
    write_whole(path, contents);
  }
  return path;
}

} // namespace r2rscope
