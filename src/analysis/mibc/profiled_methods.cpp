#include "analysis/mibc/profiled_methods.h"

#include "analysis/search/name_pattern.h"
#include "analysis/search/pasted_names.h"
#include "analysis/uses/instance_keys.h"
#include "model/name_printer.h"

#include <algorithm>
#include <map>
#include <set>

namespace r2rscope {
namespace {

/// The code that the images have, and the assemblies that they were compiled from.
class PrecompiledCode {
public:
  PrecompiledCode(const MethodSelection& selection, Diagnostics& diagnostics) {
    for (const MethodSelection::OfImage& part : selection.images) {
      Diagnostics of_image;
      add(*part.image, of_image);
      diagnostics.absorb(of_image, part.member);
    }
  }

  bool is_chosen(std::string_view assembly) const { return chosen_.contains(assembly); }

  bool has(InstanceKey method, std::string_view assembly) const {
    return methods_.contains({method, assembly}) || methods_.contains({method, ""});
  }

  /// The first assembly that the image which has most to do with these lacks. Empty if it has them all.
  std::string_view outside(std::span<const std::string> assemblies) const {
    const auto own = std::ranges::find_if(assemblies, [&](const std::string& each) { return is_chosen(each); });
    if (own == assemblies.end()) {
      return {};
    }
    const std::set<std::string_view>& together = *chosen_.at(*own);
    const auto other =
        std::ranges::find_if(assemblies, [&](const std::string& each) { return !together.contains(each); });
    return other != assemblies.end() ? std::string_view(*other) : "";
  }

private:
  void add(const CodeSource& image, Diagnostics& diagnostics) {
    const Modules& modules = image.modules();
    const auto together = std::make_shared<std::set<std::string_view>>();
    for (const ModuleIndex module : modules.compiled()) {
      together->insert(modules.name(module));
      if (image.is_chosen(module)) {
        chosen_[modules.name(module)] = together;
      }
    }
    InstanceKeys keys(modules);
    TypeStore types;
    for (const Method& method : image.methods().all()) {
      if (method.is_stub || method.is_resumption_stub || diagnostics.is_full()) {
        continue;
      }
      diagnostics.attempt([&] {
        const MemberReference instance = image.instance_of(method, types);
        // A MemberRef may lead to its assembly by way of another.
        const bool is_defined = table_of(instance.token) == Table::method_def;
        methods_.emplace(keys.method(instance, types).instance, is_defined ? modules.name(instance.module) : "");
      });
    }
  }

  /// With the assembly that defines each, where that is known.
  std::set<std::pair<InstanceKey, std::string_view>> methods_;
  /// For each assembly, all that are in its image.
  std::map<std::string_view, std::shared_ptr<const std::set<std::string_view>>> chosen_;
};

std::function<bool(const Name&)> name_test(const MethodQuery& query) {
  if (query.is_regex || query.is_keyword) {
    const NameRegex regex = query.is_regex ? NameRegex(query.pattern) : NameRegex::of_keyword(query.pattern);
    return [regex](const Name& name) { return regex.search(name.view()); };
  }
  return [pattern = std::make_shared<NamePattern>(name_in_line(tidied_pattern(query.pattern)))](const Name& name) {
    return pattern->matches_path(name.plain_path()) &&
           (!pattern->has_detail() || pattern->fit_of_detail(name, name) != Fit::none);
  };
}

} // namespace

std::vector<MibcMethod> find_profiled_methods(const Mibc& profile, const MethodQuery& query, Diagnostics& diagnostics) {
  if (query.pattern.empty()) {
    return profile.methods();
  }
  const std::function<bool(const Name&)> matches = name_test(query);
  NamePrinter printer(profile);
  TypeStore types;
  Name name;
  std::vector<MibcMethod> found;
  for (size_t index = 0; index < profile.methods().size() && !diagnostics.is_full(); ++index) {
    diagnostics.attempt([&] {
      const MibcMethod& method = profile.methods()[index];
      name.clear();
      printer.method(name, profile.method(method.token, types), types, MethodStyle::declaration, NameDetail::whole);
      if (matches(name)) {
        found.push_back(method);
      }
    });
  }
  return found;
}

void sort_profiled_methods(const Mibc& profile, std::vector<MibcMethod>& methods) {
  NamePrinter printer(profile);
  TypeStore types;
  std::multimap<std::string, MibcMethod> by_name;
  for (const MibcMethod& method : methods) {
    Text name;
    succeeds([&] { printer.method(name, profile.method(method.token, types), types, MethodStyle::reference); });
    by_name.emplace(name.str(), method);
  }
  std::ranges::copy(by_name | std::views::values, methods.begin());
}

ProfileCoverage cover_profile(const Mibc& profile, const MethodQuery& query, const MethodSelection& selection,
                              Diagnostics& diagnostics) {
  const PrecompiledCode code(selection, diagnostics);
  std::vector<std::pair<bool, std::string_view>> groups;
  for (const std::vector<std::string>& assemblies : profile.groups()) {
    groups.emplace_back(std::ranges::any_of(assemblies, [&](const std::string& each) { return code.is_chosen(each); }),
                        code.outside(assemblies));
  }

  InstanceKeys keys(profile);
  TypeStore types;
  ProfileCoverage coverage;
  for (const MibcMethod& method : find_profiled_methods(profile, query, diagnostics)) {
    const auto [is_concerned, outside] = groups[method.group];
    bool is_precompiled = false;
    if (!diagnostics.is_full()) {
      diagnostics.attempt([&] {
        const InstanceKey key = keys.method(profile.method(method.token, types), types).instance;
        is_precompiled = code.has(key, profile.groups()[method.group].front());
      });
    }
    if (is_concerned || is_precompiled) {
      coverage.methods.push_back({method, is_precompiled, is_precompiled ? "" : outside});
    } else {
      ++coverage.others;
    }
  }
  return coverage;
}

} // namespace r2rscope
