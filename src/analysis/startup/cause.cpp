#include "analysis/startup/cause.h"

#include "analysis/missing/reason.h"

#include <algorithm>
#include <array>

namespace r2rscope {

namespace {

struct KnownCause {
  std::string_view code;
  CauseText text;
};

constexpr std::string_view one_bubble =
    "Set SelfContained and PublishReadyToRunComposite to true, so that the app and the framework are one image";
constexpr std::string_view with_profile =
    "Run `r2rscope export CAPTURE --as mibc -o App.mibc`, and include that file in PublishReadyToRunPgoFiles. For "
    "the framework's methods, also set SelfContained and PublishReadyToRunComposite to true";
constexpr std::string_view newer_compiler =
    "Set TargetFramework to net11.0 if it is older, since that compiler takes most such methods";
constexpr std::string_view no_remedy = "None in the project file";
constexpr std::string_view without_attribute = "None in the project file: remove the attribute, if the method is yours";

/// docs/startup.md has what each remedy was measured to do. A Reason has its meaning elsewhere.
constexpr auto known_causes = std::to_array<KnownCause>({
    {cause::not_precompiled,
     {"Its assembly has only IL", "Set PublishReadyToRun to true, and run what `dotnet publish` makes"}},
    {cause::image_refused,
     {"The runtime uses none of its image's code",
      "Unset the variable that the detail names, or set TargetFramework to that of the runtime and publish again"}},
    {cause::code_rejected,
     {"It has precompiled code, but a condition of that code failed",
      "For a layout, publish the app together with the libraries that it runs with. For instruction sets, name the "
      "machine's own with --instruction-set in PublishReadyToRunCrossgen2ExtraArgs"}},
    {cause::cross_image_generic,
     {"It is a generic instance made of parts of several images, so none may hold it", one_bubble}},
    {cause::unseen_generic,
     {"It is a generic instance that one image could hold, but its compiler saw no use of it", with_profile}},
    {cause::async_variant,
     {"It is the async variant of a method, and no precompiled code of its image awaits it", one_bubble}},
    {cause::dynamic_method,
     {"The program emitted its IL as it ran",
      "Set DynamicCodeSupport to false, which makes libraries interpret; or use their source generators, as with "
      "EnableRequestDelegateGenerator"}},
    {cause::stub, {"The runtime wrote its IL, for another method's sake", no_remedy}},
    {cause::recompiled, {"It was hot, and was compiled again while its earlier code ran", "None needed"}},
    {cause::shutdown, {"It was compiled after the program was asked to end", "None needed"}},
    {cause::unknown, {"No cause was established", no_remedy}},
    {"inlined-or-unused", {{}, with_profile}},
    {"boxing", {{}, one_bubble}},
    {"vector-t", {{}, newer_compiler}},
    {"hardware-intrinsics", {{}, newer_compiler}},
    {"unstable-layout", {{}, newer_compiler}},
    {"static-virtual", {{}, newer_compiler}},
    {"aggressive-optimization", {{}, without_attribute}},
    {"bypassed", {{}, without_attribute}},
    {"missing-reference", {{}, "Add a reference to the assembly, so that the compiler is given it"}},
    {"partial-image", {{}, "Remove --partial from PublishReadyToRunCrossgen2ExtraArgs"}},
});

} // namespace

CauseText text_of_cause(std::string_view code) {
  const auto* known = std::ranges::find(known_causes, code, &KnownCause::code);
  CauseText text = known != known_causes.end() ? known->text : CauseText{{}, no_remedy};
  for (uint8_t reason = 0; text.meaning.empty() && reason < static_cast<uint8_t>(Reason::unknown); ++reason) {
    if (const ReasonText each = text_of(Reason{reason}); each.code == code) {
      text.meaning = each.meaning;
    }
  }
  return text;
}

} // namespace r2rscope
