#include "linux/jit/loaded_assemblies.h"

#include "base/limits.h"
#include "formats/pe/debug_directory.h"
#include "formats/r2r/codec/fixup.h"
#include "model/name_printer.h"
#include "sources/capture/captured_code.h"
#include "sources/input/identity.h"

#include <algorithm>

namespace r2rscope {
namespace {

namespace fs = std::filesystem;

std::shared_ptr<const Bundle> bundle_in(const fs::path& program) {
  std::shared_ptr<const Bundle> bundle;
  succeeds([&] {
    const InputFile file = InputFile::open(program);
    if (std::optional<BundleManifest> manifest = identify(file.bytes(), Diagnostics::unreported()).bundle) {
      bundle = std::make_shared<const Bundle>(Bundle{file, std::move(*manifest)});
    }
  });
  return bundle;
}

InputFile open_module(const fs::path& path, const Bundle* bundle) {
  if (std::error_code missing; path.is_absolute() && fs::is_regular_file(path, missing)) {
    return InputFile::open(path);
  }
  for (const BundleMember& member : bundle != nullptr ? bundle->manifest.members : std::span<const BundleMember>()) {
    if (member.name == path.filename().native() || member.name == path.native() + ".dll") {
      return open_member(bundle->file, member);
    }
  }
  fail(Problem::reference, "is in no file");
}

/// The longest form of ECMA-335 II.23.2, which holds any value.
void write_compressed(ByteWriter& out, uint32_t value) { out.big_endian(0xc000'0000 | value, 4); }

/// The event gives an enum the element type of its underlying number.
Element element_of(const LoadedType& type) {
  const auto element = static_cast<Element>(type.element);
  const bool is_number = (element > Element::void_type && element < Element::string) ||
                         element == Element::native_int || element == Element::native_uint;
  const bool is_built_in = type.name.starts_with("System.") && !keyword_for(type.name).empty();
  return is_number && !is_built_in ? Element::value_type : element;
}

template <class Map> const Map::mapped_type& reported(const Map& map, uint64_t handle) {
  const auto found = map.find(handle);
  if (found == map.end()) {
    fail(Problem::reference, "no event describes ", Hex{handle});
  }
  return found->second;
}

} // namespace

LoadedAssemblies::LoadedAssemblies(const RuntimeEvents& events, const fs::path& program) : events_(events) {
  OpenOptions options{.bundle = bundle_in(program)};
  for (const auto& each : events.modules) {
    // One that was built in memory, or again since it was loaded, is left out.
    succeeds([&] { add_module(each.first, each.second, options); });
  }
  if (runtime_.machine == 0) {
    fail(Problem::unsupported, "the runtime's ", core_library_name, " could not be read as a ReadyToRun image");
  }
  CaptureWriter writer;
  write(writer);
  image_ = CapturedCode::open(InputFile(program, writer.finish()), options, Diagnostics::unreported());
}

void LoadedAssemblies::add_module(uint64_t handle, const LoadedModule& loaded, OpenOptions& options) {
  const InputFile file = open_module(loaded.path, options.bundle.get());
  const PeFile pe(file.bytes());
  const Metadata metadata(pe.addresses().at(pe.cli_header().value_or(CliHeader{}).metadata, "metadata"));
  if (const std::optional<PdbReference> pdb = DebugDirectory::read(pe).portable_pdb;
      pdb && loaded.pdb != Guid{} && !std::ranges::equal(loaded.pdb.bytes, std::span(pdb->id).first<sizeof(Guid)>())) {
    fail(Problem::reference, "was built again");
  }
  if (metadata.assembly_name() == core_library_name && runtime_.machine == 0) {
    const ImageHeader header = identify(file.bytes(), Diagnostics::unreported()).header.value_or(ImageHeader{});
    runtime_ = {header.machine, header.version.major, header.version.minor};
    const fs::path folder = file.path().parent_path();
    release_ = folder.parent_path().filename() == "Microsoft.NETCore.App" ? folder.filename() : "";
  }
  modules_.push_back({std::string(metadata.assembly_name()), metadata.mvid()});
  indices_[handle] = ModuleIndex{static_cast<uint32_t>(modules_.size())};
  options.references.push_back(file.path());
}

void LoadedAssemblies::write(CaptureWriter& writer) const {
  CapturedRuntime runtime = runtime_;
  runtime.release = writer.text(release_);
  writer.add(runtime);
  for (const Module& module : modules_) {
    writer.add(CapturedModule{writer.text(module.name), Bytes(module.mvid.bytes)});
  }
}

std::optional<Method> LoadedAssemblies::definition(uint64_t method) const {
  const auto loaded = events_.methods.find(method);
  const auto type = loaded != events_.methods.end() ? events_.types.find(loaded->second.type) : events_.types.end();
  const auto module = type != events_.types.end() ? indices_.find(type->second.module) : indices_.end();
  if (module == indices_.end() || row_of(loaded->second.token) == 0 ||
      image_->modules().find(module->second) == nullptr) {
    return std::nullopt;
  }
  return Method{
      .module = module->second, .token = loaded->second.token, .is_async_variant = loaded->second.is_async_variant};
}

/// As a ReadyToRun signature would have it, so that names come out as those of images do.
void LoadedAssemblies::write_type(ByteWriter& signature, uint64_t handle, unsigned depth) const {
  const LoadedType& type = reported(events_.types, handle);
  const Element element = element_of(type);
  const auto put = [&](Element each) { signature.byte(static_cast<uint8_t>(each)); };
  if (depth > limits::signature_depth || signature.size() > limits::name_length) {
    fail(Problem::limit, "a type is nested too deeply");
  }
  if (element == Element::class_type || element == Element::value_type) {
    put(Element::module_override);
    write_compressed(signature, raw(reported(indices_, type.module)));
    if (!type.arguments.empty()) {
      put(Element::generic_instance);
    }
    put(element);
    write_compressed(signature, row_of(type.token) << 2);
    if (!type.arguments.empty()) {
      write_compressed(signature, static_cast<uint32_t>(type.arguments.size()));
    }
  } else {
    put(element);
  }
  for (const uint64_t argument : type.arguments) {
    write_type(signature, argument, depth + 1);
  }
  if (element == Element::array) {
    write_compressed(signature, type.rank);
    signature.zeros(2);
  }
}

MemberReference LoadedAssemblies::instance(uint64_t method, TypeStore& types) const {
  const LoadedMethod& loaded = reported(events_.methods, method);
  const LoadedType& owner = reported(events_.types, loaded.type);
  MemberReference reference{
      .module = reported(indices_, owner.module), .token = loaded.token, .async_variant = loaded.is_async_variant};
  ByteWriter signature;
  const uint32_t owners = owner.arguments.empty() ? 0 : 1;
  if (owners > 0) {
    write_type(signature, loaded.type, 0);
  }
  for (const uint64_t argument : loaded.arguments) {
    write_type(signature, argument, 0);
  }
  ByteReader reader{Bytes(signature.bytes())};
  reference.owner = types.read(reader, {}, {}, owners);
  reference.arguments = types.read(reader, {}, {}, static_cast<uint32_t>(loaded.arguments.size()));
  return reference;
}

const MethodCalls& LoadedAssemblies::calls(uint64_t method) {
  const Method defined = definition(method).value_or(Method{});
  const auto [entry, is_new] = calls_.try_emplace(std::tuple(defined.module, defined.token, defined.is_async_variant));
  MethodCalls& found = entry->second;
  if (const Assembly* assembly = is_new ? image_->modules().find(defined.module) : nullptr) {
    succeeds([&] {
      found.key = CalleeKey::of(*assembly, defined.token);
      if (const std::optional<IlBody> il = image_->originals().il(defined)) {
        found.calls = find_il_calls(*assembly, *il);
      }
    });
  }
  return found;
}

} // namespace r2rscope
