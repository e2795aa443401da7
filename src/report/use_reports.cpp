#include "report/use_reports.h"

#include "analysis/uses/inliners.h"
#include "analysis/uses/use_graph.h"
#include "model/method_reader.h"
#include "report/keys.h"

#include <algorithm>

namespace r2rscope {
namespace {

class CauseDescriber {
public:
  CauseDescriber(Sink& sink, const MethodSelection::OfImage& part, unsigned jobs, Diagnostics& diagnostics)
      : sink_(sink), part_(part), image_(require_image(*part.image)), graph_(image_, jobs, diagnostics),
        inliners_(image_, diagnostics), reader_(image_) {}

  void describe(const Method& method) {
    static constexpr Key rva_key{"rva", "", Style::hidden};
    static constexpr Key assembly_key{"assembly", "", Style::hidden};
    const std::span<const Method> sharers = image_.methods().owners_of(method.function);
    const auto index = static_cast<uint32_t>(&*std::ranges::find(sharers, method) - image_.methods().all().data());
    const std::string name = reader_.name(method, MethodStyle::declaration).str();

    sink_.flush_if_large();
    const Sink::Scope record = sink_.item(Layout::paragraph);
    const Key heading_key{"", name};
    const Sink::Scope heading = sink_.record(heading_key);
    sink_.string(name_key, name);
    sink_.address(rva_key, image_.functions()[method.function].code.rva);
    sink_.string(assembly_key, image_.modules().name(method.module));
    if (!part_.member.empty()) {
      sink_.string(key::member, part_.member);
    }
    describe_chain(index);
    describe_callers(index);
    describe_inliners(method);
  }

private:
  static constexpr Key name_key{"name", "", Style::hidden};
  static constexpr Key use_key{"use", "", Style::hidden};
  static constexpr Key line_key{"", ""};

  std::string_view name_of(uint32_t method) {
    return reader_.name(image_.methods().all()[method], MethodStyle::reference).view();
  }

  void describe_chain(uint32_t method) {
    static constexpr Key root_key{"root", "", Style::hidden};
    static constexpr Key chain_key{"chain", ""};
    static constexpr Key heading_key{"", "Chain"};
    const std::vector<UseGraph::Edge> chain = graph_.chain_to(method);
    const RootKind root = graph_.nodes()[chain.front().node].root;
    sink_.string(root_key, root_code(root));

    const Sink::Scope heading = sink_.record(heading_key);
    const Sink::Scope list = sink_.list(chain_key);
    for (const UseGraph::Edge& step : chain) {
      const std::string_view name = name_of(step.node);
      const Sink::Scope line = sink_.item(Layout::line);
      sink_.string(name_key, name);
      if (&step == &chain.front()) {
        sink_.text(line_key, name, "  ; ", root_phrase(root));
      } else {
        sink_.string(use_key, use_code(step.kind));
        sink_.text(line_key, use_phrase(step.kind), ' ', name);
      }
    }
  }

  void describe_callers(uint32_t method) {
    static constexpr Key callers_key{"callers", ""};
    const std::vector<UseGraph::Edge> callers = graph_.callers_of(method);
    const Key heading_key{"", callers.empty() ? "" : "Callers"};
    const Sink::Scope heading = sink_.record(heading_key);
    const Sink::Scope list = sink_.list(callers_key);
    for (const UseGraph::Edge& caller : callers) {
      const std::string_view name = name_of(caller.node);
      const Sink::Scope line = sink_.item(Layout::line);
      sink_.string(name_key, name);
      sink_.string(use_key, use_code(caller.kind));
      sink_.text(line_key, name, caller.kind == UseKind::call ? "" : concat("  ; ", use_phrase(caller.kind), " it"));
    }
  }

  void describe_inliners(const Method& method) {
    static constexpr Key inliners_key{"inlined_into", ""};
    const std::span<const Inliners::Definition> inliners = inliners_.of(method);
    const Key heading_key{"", inliners.empty() ? "" : "Inlined into"};
    const Sink::Scope heading = sink_.record(heading_key);
    const Sink::Scope list = sink_.list(inliners_key);
    NamePrinter printer(image_.modules());
    for (const Inliners::Definition& inliner : inliners) {
      Text name;
      printer.method(name, {.module = inliner.module, .token = inliner.token}, {}, MethodStyle::reference);
      const Sink::Scope line = sink_.item(Layout::line);
      sink_.string(key::title, name.view());
    }
  }

  Sink& sink_;
  const MethodSelection::OfImage& part_;
  const R2rImage& image_;
  UseGraph graph_;
  Inliners inliners_;
  MethodReader reader_;
};

} // namespace

void describe_causes(Sink& sink, const MethodSelection& selection, Diagnostics& diagnostics) {
  const Sink::Scope list = sink.list(key::methods);
  for (const MethodSelection::OfImage& part : selection.images) {
    if (part.methods.empty()) {
      continue;
    }
    Diagnostics of_image;
    of_image.attempt([&] {
      CauseDescriber describer(sink, part, selection.jobs, of_image);
      for (const Method& method : part.methods) {
        of_image.attempt([&] { describer.describe(method); });
      }
    });
    diagnostics.absorb(of_image, part.member);
  }
}

} // namespace r2rscope
