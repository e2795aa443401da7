#include "formats/r2r/header.h"

#include <array>

namespace r2rscope {

NameTable header_flag_names() {
  static constexpr auto names = std::to_array<NamedValue>({
      {0x1, "PlatformNeutralSource"},
      {0x2, "SkipTypeValidation"},
      {0x4, "Partial"},
      {0x8, "NonSharedPInvokeStubs"},
      {header_flag::embedded_il, "EmbeddedMSIL"},
      {header_flag::component, "Component"},
      {header_flag::multi_module_bubble, "MultiModuleVersionBubble"},
      {header_flag::unrelated_code, "UnrelatedR2RCode"},
      {header_flag::native_format_owner, "PlatformNativeImage"},
      {header_flag::stripped_il, "StrippedILBodies"},
      {0x400, "StrippedInliningInfo"},
      {0x800, "StrippedDebugInfo"},
  });
  return names;
}

const char* section_name(SectionId id) {
  switch (id) {
  case SectionId::compiler: return "CompilerIdentifier";
  case SectionId::imports: return "ImportSections";
  case SectionId::runtime_functions: return "RuntimeFunctions";
  case SectionId::method_entry_points: return "MethodDefEntryPoints";
  case SectionId::exception_info: return "ExceptionInfo";
  case SectionId::debug_info: return "DebugInfo";
  case SectionId::thunks: return "DelayLoadMethodCallThunks";
  case SectionId::available_types: return "AvailableTypes";
  case SectionId::instance_entry_points: return "InstanceMethodEntryPoints";
  case SectionId::inlining: return "InliningInfo";
  case SectionId::profile_data: return "ProfileDataInfo";
  case SectionId::manifest_metadata: return "ManifestMetadata";
  case SectionId::attribute_filter: return "AttributePresence";
  case SectionId::inlining2: return "InliningInfo2";
  case SectionId::components: return "ComponentAssemblies";
  case SectionId::owner_composite: return "OwnerCompositeExecutable";
  case SectionId::pgo_data: return "PgoInstrumentationData";
  case SectionId::manifest_mvids: return "ManifestAssemblyMvids";
  case SectionId::cross_module_inlining: return "CrossModuleInlineInfo";
  case SectionId::hot_cold_map: return "HotColdMap";
  case SectionId::generic_method_map: return "MethodIsGenericMap";
  case SectionId::enclosing_type_map: return "EnclosingTypeMap";
  case SectionId::type_generic_info_map: return "TypeGenericInfoMap";
  case SectionId::external_type_maps: return "ExternalTypeMaps";
  case SectionId::proxy_type_maps: return "ProxyTypeMaps";
  case SectionId::type_map_assemblies: return "TypeMapAssemblyTargets";
  }
  return "Unknown";
}

NameTable import_flag_names() {
  static constexpr auto names = std::to_array<NamedValue>({{1, "Eager"}, {4, "PCode"}});
  return names;
}

NameTable import_type_names() {
  static constexpr auto names =
      std::to_array<NamedValue>({{0, "Unknown"}, {2, "StubDispatch"}, {3, "StringHandle"}, {7, "ILBodyFixups"}});
  return names;
}

std::span<const OperatingSystem> operating_systems() {
  static constexpr auto systems = std::to_array<OperatingSystem>({
      {"windows", 0},
      {"linux", 0x7b79},
      {"osx", 0x4644},
      {"freebsd", 0xadc4},
      {"openbsd", 0xadc5},
      {"netbsd", 0x1993},
      {"sunos", 0x1992},
  });
  return systems;
}

} // namespace r2rscope
