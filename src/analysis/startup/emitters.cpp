#include "analysis/startup/emitters.h"

#include "base/escape.h"

#include <re2/re2.h>

#include <array>

namespace r2rscope {

namespace {

struct Emitter {
  RE2 pattern;
  std::string_view cause;
  /// `\1` is the pattern's first group.
  const char* maker;
};

} // namespace

FoundCause explain_emitted(std::string_view name, std::string_view assembly) {
  static const std::array<Emitter, 11> emitters{{
      {{"IL_STUB_AsyncResume.*"}, cause::stub, "made by the runtime, to resume an async method that the JIT compiled"},
      {{"IL_STUB_PInvoke.*"}, cause::stub, "made by the runtime, to marshal a P/Invoke"},
      {{"IL_STUB_(.*)"}, cause::stub, "made by the runtime: \\1"},
      {{"InvokeStub_(.*)"}, cause::dynamic_method, "made by reflection, to invoke \\1"},
      {{"lambda_method\\d*"}, cause::dynamic_method, "made by System.Linq.Expressions, for Expression.Compile"},
      {{"CallSite\\.Target"}, cause::dynamic_method, "made by System.Linq.Expressions, for a `dynamic` call"},
      {{"Regex\\d+_.*"}, cause::dynamic_method, "made by System.Text.RegularExpressions, for RegexOptions.Compiled"},
      {{"ResolveService"}, cause::dynamic_method, "made by Microsoft.Extensions.DependencyInjection"},
      {{"(.+)[GS]etter"}, cause::dynamic_method, "likely made by System.Text.Json, to reach \\1"},
      {{"Deserialize[0-9a-f-]{36}|ParamInfo[0-9a-f-]{36}"}, cause::dynamic_method, "made by Dapper"},
      {{"\\.ctor"}, cause::dynamic_method, "likely made by a serializer, to call a constructor"},
  }};
  const std::string escaped = concat(Escaped{name});
  for (const Emitter& emitter : emitters) {
    if (std::string maker;
        RE2::FullMatch(escaped, emitter.pattern) && RE2::Extract(escaped, emitter.pattern, emitter.maker, &maker)) {
      return {emitter.cause, maker};
    }
  }
  return {cause::dynamic_method, concat("made with Reflection.Emit, for ", Escaped{assembly})};
}

} // namespace r2rscope
