#include "analysis/graph/method_graphs.h"

#include "model/il_printer.h"
#include "model/name_printer.h"

#include <algorithm>
#include <map>
#include <utility>

namespace r2rscope {
namespace {

/// The steps of native code. Its offsets are the method's, in which cold code follows the hot.
class NativeSteps {
public:
  NativeSteps(const MethodBody& body, const Disassembler& code) : body_(body), code_(code) {
    for (const JumpTable& table : code.jump_tables()) {
      tables_.emplace(table.rva, &table);
    }
    for (const ExceptionClause& clause : body.clauses) {
      if (!clause.has(ExceptionClause::finally | ExceptionClause::fault)) {
        catch_ends_.emplace(clause.handler_start, clause.handler_end);
      }
    }
  }

  std::optional<uint32_t> offset_of(Rva rva) const {
    const auto after = std::ranges::upper_bound(body_.functions, rva, {}, &Function::rva);
    if (after == body_.functions.begin() || rva - (after - 1)->rva >= (after - 1)->code.size()) {
      return std::nullopt;
    }
    return (after - 1)->offset + (rva - (after - 1)->rva);
  }

  std::vector<FlowStep> all() {
    std::vector<FlowStep> steps;
    uint32_t offset = 0;
    for (const Instruction& instruction : code_.instructions()) {
      const InstructionForm& form = code_.form(instruction);
      if (form.flow != Flow::data) {
        steps.push_back(step_of(instruction, form, offset));
      }
      offset += form.size;
    }
    return steps;
  }

private:
  FlowStep step_of(const Instruction& instruction, const InstructionForm& form, uint32_t offset) {
    FlowStep step{{offset, offset + form.size}, form.flow != Flow::jump && form.flow != Flow::stop};
    // A call that never returns can be the last thing before a funclet.
    const auto next_function = std::ranges::lower_bound(body_.functions, step.range.end, {}, &Function::offset);
    step.falls_through &= next_function == body_.functions.end() || next_function->offset != step.range.end ||
                          next_function->kind == FunctionKind::main;
    if (const auto table = tables_.find(instruction.use != TargetUse::none ? instruction.target : instruction.rva);
        table != tables_.end()) {
      pending_table_ = table->second;
    }
    const std::optional<uint32_t> inside =
        instruction.use != TargetUse::none ? offset_of(instruction.target) : std::nullopt;
    const std::optional<uint32_t> named_before = std::exchange(named_label_, std::nullopt);
    if (instruction.use == TargetUse::code && inside) {
      add_transfer(step, form.flow, *inside);
      // x86 without funclets calls a finally by pushing where to go on and jumping.
      if (named_before && form.flow == Flow::jump) {
        step.targets.back().kind = EdgeKind::call;
        step.targets.push_back({*named_before, EdgeKind::resume});
      }
    } else if (form.flow == Flow::jump && pending_table_ != nullptr) {
      add_cases(step, *std::exchange(pending_table_, nullptr));
    } else if (instruction.use == TargetUse::address && inside && pending_table_ == nullptr) {
      if (is_in_catch(offset)) {
        step.targets.push_back({*inside, EdgeKind::resume});
      } else {
        named_label_ = inside;
      }
    }
    return step;
  }

  static void add_transfer(FlowStep& step, Flow flow, uint32_t target) {
    if (flow != Flow::call) {
      step.targets.push_back({target, flow == Flow::jump ? EdgeKind::jump : EdgeKind::taken});
    } else if (target != 0) {
      step.targets.push_back({target, EdgeKind::call});
    }
  }

  void add_cases(FlowStep& step, const JumpTable& table) const {
    for (size_t index = 0; index < table.targets.size(); ++index) {
      if (const std::optional<uint32_t> target = offset_of(table.targets[index])) {
        step.targets.push_back({*target, EdgeKind::switch_case, concat(index)});
      }
    }
  }

  bool is_in_catch(uint32_t offset) const {
    const auto after = catch_ends_.upper_bound(offset);
    return after != catch_ends_.begin() && offset < std::prev(after)->second;
  }

  const MethodBody& body_;
  const Disassembler& code_;
  std::map<Rva, const JumpTable*> tables_;
  std::map<uint32_t, uint32_t> catch_ends_;
  /// The table that the code has loaded and not yet jumped through.
  const JumpTable* pending_table_ = nullptr;
  /// The place in this method whose address the last instruction took.
  std::optional<uint32_t> named_label_;
};

FlowClause flow_clause(const ExceptionClause& clause, std::string_view caught_type) {
  const bool has_filter = clause.has(ExceptionClause::filter);
  return {{clause.try_start, clause.try_end},
          {clause.handler_start, clause.handler_end},
          has_filter ? std::optional(clause.type_or_filter) : std::nullopt,
          concat(has_filter ? "catch" : clause.kind(), caught_type.empty() ? "" : " ", caught_type)};
}

/// An annotation goes with the instruction after it. Labels and regions are shown by the graph itself.
void copy_lines(FlowGraph& graph, const Listing& listing, const NativeSteps& steps) {
  std::vector<FlowGraph::BlockLine> waiting;
  for (const Line& line : listing.lines) {
    const std::string_view comment = listing.text.view(line.comment);
    waiting.push_back({line.kind, concat(listing.text.view(line.text), comment.empty() ? "" : "  ; ", comment),
                       listing.samples_of(line)});
    if (!line.has_bytes()) {
      continue;
    }
    const std::optional<uint32_t> offset = steps.offset_of(line.rva);
    if (const std::optional<size_t> block = offset ? graph.block_at(*offset) : std::nullopt) {
      Share& share = graph.blocks[*block].samples;
      share = {share.part + waiting.back().samples, listing.samples != nullptr ? listing.samples->total : 0};
      std::ranges::move(waiting, std::back_inserter(graph.blocks[*block].lines));
    }
    waiting.clear();
  }
}

void add_count_line(FlowGraph::Block& block, const ProfileCount& count) {
  Text text;
  text << "PGO: " << IlLabel{count.il};
  if (count.target_il) {
    text << " -> " << IlLabel{*count.target_il};
  }
  block.lines.push_back(
      {LineKind::origin, (text << " ran " << count.count << (count.count == 1 ? " time" : " times")).str()});
}

/// Counts are by IL block, and each goes to the first native block that came from that one's start.
void add_native_counts(FlowGraph& graph, const MethodBody& body, std::span<const ProfileCount> counts) {
  std::map<uint32_t, uint32_t> native_of_il;
  for (const Bound& bound : body.debug.bounds) {
    if (bound.il >= 0) {
      native_of_il.emplace(bound.il, bound.native);
    }
  }
  for (const ProfileCount& count : counts) {
    const auto after = native_of_il.upper_bound(count.il);
    const uint32_t native = after == native_of_il.begin() ? 0 : std::prev(after)->second;
    add_count_line(graph.blocks.at(graph.block_at(native).value_or(0)), count);
  }
}

void add_il_counts(FlowGraph& graph, std::span<const ProfileCount> counts) {
  std::map<std::pair<std::optional<size_t>, uint32_t>, FlowGraph::Edge*> edges;
  for (FlowGraph::Edge& edge : graph.edges) {
    edges.emplace(std::pair(edge.from, graph.blocks[edge.to].range.start), &edge);
  }
  for (const ProfileCount& count : counts) {
    const std::optional<size_t> block = graph.block_at(count.il);
    // The JIT also counts a way back from each return to the entry, which is no edge of ours.
    if (const auto edge = count.target_il ? edges.find({block, *count.target_il}) : edges.end(); edge != edges.end()) {
      edge->second->count = count.count;
    } else if (block) {
      add_count_line(graph.blocks[*block], count);
    }
  }
}

FlowStep il_step(const IlInstruction& instruction) {
  const IlFlow flow = instruction.opcode->flow;
  FlowStep step{{instruction.offset, instruction.end()}, flow != IlFlow::jump && flow != IlFlow::stop};
  const bool is_switch = instruction.opcode->operand == IlOperand::switch_table;
  const EdgeKind kind = flow == IlFlow::jump ? EdgeKind::jump : EdgeKind::taken;
  for (uint32_t index = 0; index < instruction.target_count(); ++index) {
    step.targets.push_back(
        {instruction.target(index), is_switch ? EdgeKind::switch_case : kind, is_switch ? concat(index) : ""});
  }
  return step;
}

FlowGraph il_graph(const CodeSource& image, const Method& method, const IlBody& il) {
  const std::vector<IlInstruction> instructions = il.instructions();
  std::vector<FlowStep> steps;
  std::ranges::transform(instructions, std::back_inserter(steps), il_step);
  IlPrinter printer(image.modules());
  printer.start(method.module, method.token);
  std::vector<FlowClause> clauses;
  for (const ExceptionClause& clause : il.clauses) {
    Text type;
    if (clause.is_typed_catch()) {
      printer.token(type, Token{clause.type_or_filter});
    }
    clauses.push_back(flow_clause(clause, type.view()));
  }
  FlowGraph graph = build_flow_graph(steps, clauses);
  for (const IlInstruction& instruction : instructions) {
    Text text;
    printer.instruction(text << IlLabel{instruction.offset} << "  ", instruction);
    graph.blocks.at(graph.block_at(instruction.offset).value_or(0))
        .lines.push_back({LineKind::instruction, text.str()});
  }
  return graph;
}

/// Calls `make(listing, counts)`, and puts the method's name on the graph that it gives or on what goes wrong.
template <class Make>
std::optional<FlowGraph> make_graph(const CodeSource& image, Lister& lister, const Method& method,
                                    Diagnostics& diagnostics, const Make& make) {
  const Listing* listing = lister.list(method, diagnostics);
  if (listing == nullptr) {
    return std::nullopt;
  }
  Diagnostics problems;
  std::vector<ProfileCount> counts;
  std::optional<FlowGraph> result;
  problems.attempt([&] { counts = image.profile_of(method); });
  problems.attempt([&] {
    FlowGraph graph = make(*listing, counts);
    graph.name = listing->tier.empty() ? std::string(listing->name) : concat(listing->name, " (", listing->tier, ')');
    graph.token = listing->token;
    graph.rva = listing->rva;
    result = std::move(graph);
  });
  diagnostics.absorb(problems, listing->name);
  return result;
}

} // namespace

std::optional<FlowGraph> MethodGraphs::of_native_code(const Method& method, Diagnostics& diagnostics) {
  return make_graph(
      image_, lister_, method, diagnostics, [&](const Listing& listing, std::span<const ProfileCount> counts) {
        const MethodBody& body = lister_.body();
        std::vector<FlowClause> clauses;
        for (size_t index = 0; index < body.clauses.size(); ++index) {
          if (!body.clauses[index].has(ExceptionClause::duplicate)) {
            clauses.push_back(flow_clause(body.clauses[index], body.texts.view(body.caught_types[index])));
          }
        }
        NativeSteps steps(body, lister_.code());
        FlowGraph graph = build_flow_graph(steps.all(), clauses);
        copy_lines(graph, listing, steps);
        add_native_counts(graph, body, graph.blocks.empty() ? std::span<const ProfileCount>() : counts);
        return graph;
      });
}

std::optional<FlowGraph> MethodGraphs::of_il(const Method& method, Diagnostics& diagnostics) {
  return make_graph(image_, lister_, method, diagnostics,
                    [&](const Listing& /*listing*/, std::span<const ProfileCount> counts) {
                      const std::optional<IlBody> il = image_.originals().il(method);
                      if (!il) {
                        fail(Problem::wrong_input,
                             "has no IL to show: it is a stub, its IL was stripped, or its assembly is missing");
                      }
                      FlowGraph graph = il_graph(image_, method, *il);
                      add_il_counts(graph, counts);
                      return graph;
                    });
}

} // namespace r2rscope
