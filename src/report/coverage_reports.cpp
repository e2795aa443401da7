#include "report/coverage_reports.h"

#include "analysis/missing/reason_finder.h"
#include "formats/r2r/helpers.h"
#include "model/method_reader.h"
#include "report/keys.h"
#include "sources/r2r/conditions.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace r2rscope {
namespace {

constexpr Key summary_count_key{"count", "Methods"};
constexpr Key condition_text_key{"text", ""};

/// The most frequent first.
template <class Thing> std::vector<std::pair<Thing, int64_t>> by_frequency(const std::map<Thing, int64_t>& counts) {
  std::vector<std::pair<Thing, int64_t>> sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, std::greater(), &std::pair<Thing, int64_t>::second);
  return sorted;
}

void describe_home(Sink& sink, const MethodSelection::OfImage& part, ModuleIndex module) {
  static constexpr Key assembly_key{"assembly", "", Style::hidden};
  sink.string(assembly_key, part.image->modules().name(module));
  if (!part.member.empty()) {
    sink.string(key::member, part.member);
  }
}

void describe_instruction_sets(Sink& sink, const Fixup& fixup) {
  static constexpr Key present_key{"present", "", Style::hidden};
  static constexpr Key absent_key{"absent", "", Style::hidden};
  for (const bool present : {true, false}) {
    const Sink::Scope list = sink.list(present ? present_key : absent_key);
    for (const InstructionSetCheck& check : fixup.instruction_sets) {
      if (check.present == present) {
        sink.text(Sink::no_key, instruction_set_name(check.set));
      }
    }
  }
}

void describe_condition(Sink& sink, const R2rImage& image, const Condition& condition, Diagnostics& diagnostics) {
  static constexpr Key kind_key{"kind", "", Style::hidden};
  sink.string(kind_key, condition.kind);
  sink.string(condition_text_key, image.imports().name(condition.cell, diagnostics));
  if (condition.kind == instruction_sets_kind) {
    describe_instruction_sets(sink, image.imports().fixup(condition.cell));
  }
}

void describe_image_conditions(Sink& sink, const MethodSelection& selection, Diagnostics& diagnostics) {
  static constexpr Key heading_key{"", "All the code of the image"};
  static constexpr Key list_key{"image_conditions", ""};
  static constexpr Key kind_key{"kind", "", Style::hidden};
  const Sink::Scope heading = sink.record(heading_key, Layout::paragraph);
  const Sink::Scope list = sink.list(list_key);
  for (const MethodSelection::OfImage& part : selection.images) {
    const auto describe = [&](const auto& describe_fields) {
      const Sink::Scope item = sink.item(Layout::line);
      describe_fields();
      if (!part.member.empty()) {
        sink.string(key::member, part.member);
      }
    };
    Diagnostics of_image;
    for (const Condition& condition : Conditions(require_image(*part.image)).of_image(of_image)) {
      describe([&] { describe_condition(sink, require_image(*part.image), condition, of_image); });
    }
    const Modules& modules = part.image->modules();
    for (const ModuleIndex module : part.image->required_builds()) {
      if (const std::optional<Guid> mvid = modules.required_mvid(module)) {
        describe([&] {
          sink.string(kind_key, "assembly-build");
          sink.text(condition_text_key, "check build of ", modules.name(module), ": MVID ", *mvid);
        });
      }
    }
    diagnostics.absorb(of_image, part.member);
  }
}

} // namespace

void describe_missing_methods(Sink& sink, const MethodSelection& selection, Diagnostics& diagnostics) {
  static constexpr Key reason_key{"likely_reason", "Inferred reason"};
  static constexpr Key evidence_key{"evidence", ""};
  static constexpr Key variant_key{"async_variant", "", Style::hidden};
  static constexpr Key remark_key{"", ""};
  static constexpr Key meaning_key{"meaning", "Meaning"};
  static constexpr Key summary_key{"reasons", "By reason"};
  static constexpr Key methods_key{"methods", "Not precompiled"};
  static constexpr auto columns = std::to_array<TableColumn>(
      {{&key::member, -32}, {&key::token, -10}, {&reason_key, -23}, {&key::name, 0}, {&remark_key, 0}});
  static constexpr auto summary_columns =
      std::to_array<TableColumn>({{&summary_count_key, 7}, {&reason_key, -23}, {&meaning_key, 0}});

  std::map<Reason, int64_t> counts;
  {
    const Sink::Scope table =
        sink.table(methods_key, std::span(columns).subspan(selection.images.front().member.empty() ? 1 : 0));
    for (const MethodSelection::OfImage& part : selection.images) {
      MethodReader reader(*part.image);
      CalledMethods called(require_image(*part.image));
      std::map<ModuleIndex, ReasonFinder> finders;
      Diagnostics of_image;
      Text name;
      for (const Method& method : part.methods) {
        Diagnostics problems;
        name.clear();
        if (!problems.attempt([&] { reader.print_name(name, method, MethodStyle::declaration); })) {
          name.clear();
          name << method.token;
        }
        LikelyReason likely;
        problems.attempt([&] {
          likely = finders.try_emplace(method.module, require_image(*part.image), method.module, called)
                       .first->second.explain(method);
        });
        of_image.absorb(problems, name.view());
        ++counts[likely.reason];
        sink.flush_if_large();
        const Sink::Scope row = sink.item(Layout::paragraph);
        sink.string(key::name, name.view());
        sink.text(key::token, method.token);
        sink.string(reason_key, text_of(likely.reason).code);
        if (!likely.evidence.empty()) {
          sink.string(evidence_key, likely.evidence);
          sink.text(remark_key, "; ", likely.evidence);
        }
        if (method.is_async_variant) {
          sink.flag(variant_key, true);
        }
        describe_home(sink, part, method.module);
      }
      diagnostics.absorb(of_image, part.member);
    }
  }
  const Sink::Scope table = sink.table(summary_key, summary_columns);
  for (const auto& [reason, count] : by_frequency(counts)) {
    const Sink::Scope row = sink.item(Layout::paragraph);
    sink.string(reason_key, text_of(reason).code);
    sink.number(summary_count_key, count);
    sink.string(meaning_key, text_of(reason).meaning);
  }
}

void describe_conditional_methods(Sink& sink, const MethodSelection& selection, Diagnostics& diagnostics) {
  static constexpr Key name_key{"name", "", Style::hidden};
  static constexpr Key token_key{"token", "", Style::hidden};
  static constexpr Key rva_key{"rva", "", Style::hidden};
  static constexpr Key size_key{"size", "", Style::hidden};
  static constexpr Key conditions_key{"conditions", ""};
  static constexpr Key text_key{"text", ""};
  static constexpr Key summary_key{"kinds", "By kind"};
  static constexpr auto summary_columns =
      std::to_array<TableColumn>({{&summary_count_key, 7}, {&key::kind, -16}, {&text_key, 0}});

  describe_image_conditions(sink, selection, diagnostics);
  std::map<std::pair<std::string_view, std::string_view>, int64_t> counts;
  {
    const Sink::Scope list = sink.list(key::methods);
    for (const MethodSelection::OfImage& part : selection.images) {
      MethodReader reader(*part.image);
      Conditions conditions(require_image(*part.image));
      Diagnostics of_image;
      for (const Method& method : part.methods) {
        const MethodBody* body = reader.read(method, {.debug = false, .gc = false, .fixups = false}, of_image);
        if (body == nullptr) {
          continue;
        }
        sink.flush_if_large();
        const Sink::Scope record = sink.item(Layout::paragraph);
        const Key heading_key{"", body->name.view()};
        const Sink::Scope heading = sink.record(heading_key);
        sink.string(name_key, body->name.view());
        sink.text(token_key, body->token);
        sink.address(rva_key, body->rva);
        sink.number(size_key, body->size);
        describe_home(sink, part, body->module);
        const Sink::Scope checks = sink.list(conditions_key);
        std::set<std::string_view> described;
        std::set<std::pair<std::string_view, std::string_view>> distinct;
        for (const Condition& condition : conditions.of(method)) {
          // Cells that differ in how they name a type can check the same thing.
          if (const std::string_view text = require_image(*part.image).imports().name(condition.cell, of_image);
              described.insert(text).second) {
            const Sink::Scope item = sink.item(Layout::line);
            describe_condition(sink, require_image(*part.image), condition, of_image);
            distinct.emplace(condition.kind, condition.kind == instruction_sets_kind ? text : "");
          }
        }
        for (const auto& condition : distinct) {
          ++counts[condition];
        }
      }
      diagnostics.absorb(of_image, part.member);
    }
  }
  const Sink::Scope table = sink.table(summary_key, summary_columns);
  for (const auto& [condition, count] : by_frequency(counts)) {
    const Sink::Scope row = sink.item(Layout::paragraph);
    sink.string(key::kind, condition.first);
    if (!condition.second.empty()) {
      sink.string(text_key, condition.second);
    }
    sink.number(summary_count_key, count);
  }
}

} // namespace r2rscope
