#include "sources/process/module_files.h"

#include "formats/pe/pe_file.h"
#include "formats/r2r/codec/fixup.h"
#include "os/path.h"
#include "sources/input/identity.h"

namespace r2rscope {

ModuleFile ModuleFile::of(InputFile file) {
  const PeFile pe(file.bytes());
  auto assembly =
      std::make_unique<const Assembly>(pe.addresses().at(pe.cli_header().value_or(CliHeader{}).metadata, "metadata"));
  return {std::string(assembly->metadata().assembly_name()), std::move(file), std::move(assembly)};
}

ModuleFiles::ModuleFiles(const AddressSpace& process) : process_(process), modules_(1) {
  // The program is mapped first.
  const std::vector<ProcessMapping> mappings = process.mappings();
  program_ = mappings.empty() ? "" : process.find_file(mappings.front().path);
  succeeds([&] {
    const InputFile file = InputFile::open(program_);
    if (std::optional<BundleManifest> manifest = identify(file.bytes(), Diagnostics::unreported()).bundle) {
      bundle_ = Bundle{file, std::move(*manifest)};
    }
  });
}

ModuleFile ModuleFiles::open(std::string_view path) const {
  if (const std::filesystem::path found = process_.find_file(path); !found.empty()) {
    return ModuleFile::of(InputFile::open(found));
  }
  const std::string file_name = text_of(std::filesystem::path(path).filename());
  for (size_t index = 0; bundle_ && index < bundle_->manifest.members.size(); ++index) {
    if (const BundleMember& member = bundle_->manifest.members[index];
        member.name == file_name || member.name == file_name + ".dll") {
      return ModuleFile::of(open_member(bundle_->file, member));
    }
  }
  fail(Problem::reference, "is in no file");
}

ModuleIndex ModuleFiles::add(ModuleFile module) {
  const std::string build =
      module.assembly ? concat(module.name, ' ', module.assembly->metadata().mvid()) : module.name;
  const auto [entry, is_new] = by_build_.try_emplace(build, ModuleIndex{static_cast<uint32_t>(modules_.size())});
  if (is_new) {
    modules_.push_back(std::move(module));
  }
  return entry->second;
}

const ModuleFile& ModuleFiles::core_library() const {
  for (const ModuleFile& module : modules_) {
    if (module.assembly && module.name == core_library_name) {
      return module;
    }
  }
  fail(Problem::reference, "the runtime's ", core_library_name, " is neither in its memory nor at its path here");
}

const ModuleFile& ModuleFiles::at(ModuleIndex module) const {
  if (raw(module) >= modules_.size()) {
    fail(Problem::damaged, "a signature names module ", raw(module), ", but the process has ", modules_.size());
  }
  return modules_[raw(module)];
}

} // namespace r2rscope
