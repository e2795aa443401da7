#include "report/mibc_report.h"

#include "model/name_printer.h"
#include "report/keys.h"
#include "report/method_loop.h"
#include "report/pgo_record.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace r2rscope {
namespace {

constexpr Key mibc_assemblies_key{"assemblies", "Assemblies"};

/// Not shared between threads.
class MibcDescriber {
public:
  explicit MibcDescriber(const Mibc& profile) : profile_(profile), printer_(profile) {}

  /// The token if the name is damaged. It lasts until the next call.
  std::string_view name(Token token, Diagnostics& diagnostics, MethodStyle style = MethodStyle::declaration) {
    name_.clear();
    const bool is_named = diagnostics.attempt([&] {
      if (table_of(token) == Table::type_ref || table_of(token) == Table::type_spec) {
        printer_.type(name_, ModuleIndex{}, token);
      } else {
        printer_.method(name_, profile_.method(token, types_), types_, style);
      }
    });
    if (!is_named) {
      name_.clear();
      name_ << token;
    }
    return name_.view();
  }

  void describe_home(Sink& sink, const MibcMethod& method) const {
    sink.string(key::assembly, profile_.groups()[method.group].front());
  }

  void describe_data(Sink& sink, const MibcMethod& method, Diagnostics& diagnostics) {
    static constexpr Key weight_key{"weight", "Weight"};
    static constexpr Key calls_key{"calls", ""};
    static constexpr Key callee_key{"method", "Calls"};
    static constexpr Key records_key{"records", ""};
    const MibcData data = profile_.data(method);
    if (data.weight >= 0.5) {
      sink.number(weight_key, std::llround(std::min(data.weight, 1e18)));
    }
    if (!data.calls.empty()) {
      const Sink::Scope calls = sink.list(calls_key);
      for (const MibcData::Call& call : data.calls) {
        const Sink::Scope line = sink.item(Layout::line);
        sink.string(callee_key, name(call.callee, diagnostics, MethodStyle::reference));
        sink.number(weight_key, call.weight);
      }
    }
    const Sink::Scope records = sink.list(records_key);
    for (const PgoRecord& record : data.records) {
      const Sink::Scope line = sink.item(Layout::line);
      describe_pgo_record(sink, record, [&](int64_t handle) {
        const std::optional<Token> token = token_of_mibc_handle(handle);
        if (token) {
          sink.string(Sink::no_key, name(*token, diagnostics, MethodStyle::reference));
        }
        return token.has_value();
      });
    }
  }

private:
  const Mibc& profile_;
  NamePrinter printer_;
  TypeStore types_;
  Text name_;
};

} // namespace

void describe_mibc(Sink& sink, const Mibc& profile) {
  static constexpr Key methods_key{"profiled_methods", "Methods"};
  static constexpr Key with_data_key{"methods_with_data", "MethodsWithData"};
  static constexpr Key settings_key{"settings", "Settings"};
  static constexpr Key value_key{"value", "Value"};
  sink.number(methods_key, std::ssize(profile.methods()));
  sink.number(with_data_key,
              std::ranges::count_if(profile.methods(), [](const MibcMethod& each) { return !each.data.empty(); }));
  {
    const Sink::Scope settings = sink.list(settings_key);
    for (const auto& [name, value] : profile.settings()) {
      const Sink::Scope line = sink.item(Layout::line);
      sink.string(key::title, name);
      sink.string(value_key, value);
    }
  }

  std::vector<int64_t> of_group(profile.groups().size());
  for (const MibcMethod& method : profile.methods()) {
    ++of_group[method.group];
  }
  std::map<std::string_view, int64_t> of_assembly;
  for (size_t group = 0; group < of_group.size(); ++group) {
    of_assembly[profile.groups()[group].front()] += of_group[group];
  }
  const Sink::Scope assemblies = sink.list(mibc_assemblies_key);
  for (const auto& [name, count] : of_assembly) {
    const Sink::Scope line = sink.item(Layout::line);
    sink.string(key::title, name);
    sink.number(methods_key, count);
  }
}

void describe_profiled_methods(Sink& sink, const Mibc& profile, std::span<const MibcMethod> methods, bool with_data,
                               unsigned jobs, Diagnostics& diagnostics) {
  static constexpr auto columns = std::to_array<TableColumn>({{&key::assembly, -32}, {&key::name, 0}});
  const Sink::Scope list = with_data ? sink.list(key::methods) : sink.table(key::methods, columns);
  describe_items_in_parallel(sink, methods.size(), jobs, diagnostics, [&]() -> ItemDescriber {
    return [&, describer = std::make_shared<MibcDescriber>(profile)](Sink& fork, size_t index, Diagnostics& problems) {
      const Sink::Scope record = fork.item(Layout::paragraph);
      fork.string(key::name, describer->name(methods[index].token, problems));
      describer->describe_home(fork, methods[index]);
      if (with_data) {
        problems.attempt([&] { describer->describe_data(fork, methods[index], problems); });
      }
    };
  });
}

void describe_profile_coverage(Sink& sink, const Mibc& profile, const ProfileCoverage& coverage,
                               Diagnostics& diagnostics) {
  static constexpr Key precompiled_key{"precompiled", "", Style::hidden};
  static constexpr Key outside_key{"outside", "", Style::hidden};
  static constexpr Key code_key{"", "Code"};
  static constexpr Key remark_key{"", ""};
  static constexpr auto columns = std::to_array<TableColumn>({{&code_key, -4}, {&key::name, 0}, {&remark_key, 0}});
  {
    MibcDescriber describer(profile);
    const Sink::Scope table = sink.table(key::methods, columns);
    for (const ProfiledMethod& each : coverage.methods) {
      sink.flush_if_large();
      const Sink::Scope row = sink.item(Layout::paragraph);
      sink.string(key::name, describer.name(each.method.token, diagnostics));
      describer.describe_home(sink, each.method);
      sink.flag(precompiled_key, each.is_precompiled);
      sink.string(code_key, each.is_precompiled ? "yes" : "no");
      if (!each.outside.empty()) {
        sink.string(outside_key, each.outside);
        sink.text(remark_key, "; ", each.outside, " is not in the same image");
      }
    }
  }

  static constexpr Key summary_key{"profile", "The profile's methods"};
  static constexpr Key with_code_key{"precompiled", "Precompiled"};
  static constexpr Key without_code_key{"not_precompiled", "Not precompiled"};
  static constexpr Key others_key{"of_other_assemblies", "Of other assemblies"};
  const auto with_code = std::ranges::count(coverage.methods, true, &ProfiledMethod::is_precompiled);
  const Sink::Scope summary = sink.record(summary_key, Layout::paragraph);
  sink.number(with_code_key, with_code);
  sink.number(without_code_key, std::ssize(coverage.methods) - with_code);
  sink.number(others_key, static_cast<int64_t>(coverage.others));
}

} // namespace r2rscope
