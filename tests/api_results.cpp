// Prints a result of the public interface under the keys of the command's JSON, for test_library.py to compare.
// Usage: api_results COMMAND REQUEST, where REQUEST is a JSON object with the request's members.

#include <boost/json/src.hpp>
#include <r2rscope/r2rscope.h>

#include <iostream>
#include <map>

namespace {

namespace api = r2rscope::api;
namespace json = boost::json;

template <class Value> Value member(const json::object& request, std::string_view key) {
  const json::value* found = request.if_contains(key);
  return found != nullptr ? json::value_to<Value>(*found) : Value();
}

std::vector<std::filesystem::path> paths(const json::object& request, std::string_view key) {
  const auto texts = member<std::vector<std::string>>(request, key);
  return {texts.begin(), texts.end()};
}

json::object described(const api::Metrics& metrics, json::object record = {}) {
  for (const auto& [key, growth] : {std::pair<std::string, api::Growth>("size", metrics.size),
                                    {"prolog_size", metrics.prolog_size},
                                    {"instructions", metrics.instructions},
                                    {"gc_size", metrics.gc_size},
                                    {"debug_size", metrics.debug_size},
                                    {"bounds", metrics.bounds},
                                    {"variables", metrics.variables}}) {
    record["base_" + key] = growth.before;
    record["new_" + key] = growth.after;
  }
  return record;
}

json::array each_of(const auto& items, const auto& describe) {
  json::array list;
  for (const auto& item : items) {
    list.emplace_back(describe(item));
  }
  return list;
}

json::array described(const std::vector<r2rscope::Diagnostic>& diagnostics) {
  return each_of(diagnostics, [](const r2rscope::Diagnostic& each) {
    return json::object{{"code", r2rscope::problem_code(each.problem)}, {"message", each.message}};
  });
}

json::object described(const api::MethodChange& method) {
  json::object record{{"name", method.name},
                      {"file", method.file},
                      {"tier", method.tier},
                      {"il_only", method.il_only},
                      {"listing", json::value_from(method.listing)}};
  for (const auto& [key, value] :
       {std::pair("base_name", method.base_name), {"base_file", method.base_file}, {"base_tier", method.base_tier}}) {
    record[key] = value ? json::value(*value) : json::value();
  }
  return described(method.metrics, record);
}

json::object diff(const json::object& typed) {
  api::DiffRequest request{.base_path = paths(typed, "paths").at(0),
                           .new_path = paths(typed, "paths").at(1),
                           .pattern = member<std::string>(typed, "pattern"),
                           .regex = member<bool>(typed, "regex"),
                           .debug_info = member<bool>(typed, "debug-info"),
                           .gc = member<bool>(typed, "gc"),
                           .unwind = member<bool>(typed, "unwind"),
                           .metrics = member<std::vector<std::string>>(typed, "metric"),
                           .listings = member<size_t>(typed, "listings"),
                           .att_syntax = member<std::string>(typed, "syntax") == "att"};
  if (typed.contains("max-growth")) {
    request.max_growth = member<std::string>(typed, "max-growth");
  }
  const api::DiffResult result = api::diff(request);
  json::object out{{"fails", result.budget ? result.budget->exceeded : result.has_differences},
                   {"totals", described(result.totals)},
                   {"totals_in_both", described(result.totals_in_both)},
                   {"unchanged", result.unchanged},
                   {"unchanged_il_only", result.unchanged_il_only},
                   {"diagnostics", described(result.diagnostics)}};
  if (const auto& budget = result.budget) {
    out["budget"] =
        json::object{{"allowed", budget->allowed}, {"growth", budget->growth}, {"exceeded", budget->exceeded}};
  }
  for (const char* status : {"changed", "added", "removed", "lost", "gained", "unchecked"}) {
    out[status] = json::array();
  }
  for (const api::MethodChange& method : result.methods) {
    out.at(method.status).as_array().emplace_back(described(method));
  }
  out["files"] = each_of(result.files, [](const api::FileChange& file) {
    return described(file.metrics, {{"name", file.name}, {"status", file.status}, {"differences", file.differences}});
  });
  out["other_files"] = each_of(result.other_files, [](const api::OtherFileChange& file) {
    return json::object{{"name", file.name},
                        {"kind", file.kind},
                        {"status", file.status},
                        {"base_size", file.size.before},
                        {"new_size", file.size.after}};
  });
  out["lost_assemblies"] = each_of(result.lost_assemblies, [](const api::LostAssembly& lost) {
    return json::object{{"name", lost.name}, {"file", lost.file}, {"base_size", lost.base_size}};
  });
  out["image_conditions"] = each_of(result.image_conditions, [](const api::ConditionChange& each) {
    return json::object{
        {"file", each.file}, {"removed", json::value_from(each.removed)}, {"added", json::value_from(each.added)}};
  });
  return out;
}

json::array described(const std::vector<api::PartSize>& parts) {
  return each_of(parts, [](const api::PartSize& part) {
    return json::object{{"name", part.name}, {"size", part.size}, {"base_size", part.base_size}};
  });
}

json::array described(const std::vector<api::SizeGroup>& groups) {
  return each_of(groups, [](const api::SizeGroup& group) {
    return json::object{{"name", group.name},
                        {"size", group.size},
                        {"base_size", group.base_size},
                        {"code", group.code},
                        {"methods", group.methods},
                        {"instances", group.instances},
                        {"groups", described(group.groups)}};
  });
}

json::object size(const json::object& typed) {
  const api::SizeResult result = api::size({.paths = paths(typed, "paths"),
                                            .by = member<std::vector<std::string>>(typed, "by"),
                                            .top = member<size_t>(typed, "top"),
                                            .base = paths(typed, "base")});
  const json::array files = each_of(result.files, [](const api::FileSize& file) {
    return json::object{{"path", file.path}, {"file_size", file.size}, {"parts", described(file.parts)}};
  });
  return {{"fails", false},
          {"file_size", result.size},
          {"base_file_size", result.base_size},
          {"files", files},
          {"parts", described(result.parts)},
          {"groups", described(result.groups)},
          {"diagnostics", described(result.diagnostics)}};
}

json::object verify(const json::object& typed) {
  const api::VerifyResult result =
      api::verify({.paths = paths(typed, "paths"), .round_trip = member<bool>(typed, "round-trip")});
  const json::array findings = each_of(result.findings, [](const api::Finding& each) {
    return json::object{{"path", each.path},     {"code", each.code},    {"severity", each.severity},
                        {"method", each.method}, {"rva", raw(each.rva)}, {"message", each.message}};
  });
  const json::array trips = each_of(result.round_trip, [](const api::RoundTrips& each) {
    return json::object{
        {"kind", each.kind}, {"blobs", each.blobs}, {"same_value", each.same_value}, {"same_bytes", each.same_bytes}};
  });
  const json::object summary{
      {"images", result.images}, {"methods", result.methods}, {"methods_with_il", result.methods_with_il}};
  return {{"fails", !result.passes},
          {"findings", findings},
          {"round_trip", trips},
          {"summary", summary},
          {"diagnostics", described(result.diagnostics)}};
}

} // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv, argv + argc);
  const std::map<std::string, json::object (*)(const json::object&)> commands{
      {"diff", diff}, {"size", size}, {"verify", verify}};
  std::cout << commands.at(arguments.at(1))(json::parse(arguments.at(2)).as_object()) << '\n';
} catch (const r2rscope::Error& error) {
  std::cerr << r2rscope::problem_code(error.problem()) << ": " << error.what() << '\n';
  return 2;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 3;
}
