// The sections that tell the runtime what was inlined and what was hot.

#include "formats/r2r/codec/inlining.h"
#include "formats/r2r/codec/native_format.h"
#include "formats/r2r/codec/pgo.h"
#include "model/name_printer.h"
#include "report/keys.h"
#include "report/pgo_record.h"
#include "report/section_writers.h"

namespace r2rscope {
namespace {

void write_inlined_method(const SectionContext& context, const Key& key, const InlinedMethod& method) {
  context.name(key, [&](Text& out) {
    print_inlined_method(out, method, context.module, context.image.modules(), context.image.imports());
  });
}

void write_inlinee(const SectionContext& context, const InlinedMethod& inlinee) {
  static constexpr Key inlinee_key{"inlinee", "Inlinee"};
  write_inlined_method(context, inlinee_key, inlinee);
}

void write_ambiguous_inlinee(const SectionContext& context, const InlinedMethod& inlinee) {
  static constexpr Key token_key{"inlinee_token", "Inlinee, of this assembly or of CoreLib"};
  static constexpr Key local_key{"inlinee_if_local", "    If of this assembly"};
  context.sink.text(token_key, make_token(Table::method_def, inlinee.index));
  const Assembly* assembly = context.image.modules().find(context.module);
  if (assembly != nullptr && inlinee.index <= assembly->metadata().rows(Table::method_def)) {
    write_inlined_method(context, local_key, inlinee);
  }
}

void write_inlinings(const SectionContext& context, const std::vector<Inlining>& all,
                     decltype(write_inlinee) write_heading = write_inlinee) {
  static constexpr Key inliners_key{"inliners", ""};
  static constexpr Key inliner_key{"", "    Inliner"};
  const Sink::Scope list = context.sink.list(key::entries);
  for (const Inlining& inlining : all) {
    context.sink.flush_if_large();
    const Sink::Scope record = context.sink.item(Layout::block);
    write_heading(context, inlining.inlinee);
    const Sink::Scope inliners = context.sink.list(inliners_key);
    for (const InlinedMethod& inliner : inlining.inliners) {
      write_inlined_method(context, inliner_key, inliner);
    }
  }
}

void write_pgo_record(const SectionContext& context, const PgoRecord& record) {
  const Sink::Scope line = context.line();
  describe_pgo_record(context.sink, record, [&](int64_t handle) {
    const std::optional<CellIndex> cell = pgo_handle_cell(handle);
    if (cell) {
      context.cell_name(Sink::no_key, *cell);
    }
    return cell.has_value();
  });
}

} // namespace

void write_inlining(const SectionContext& context) {
  const bool is_core_library = context.image.modules().name(context.module) == core_library_name;
  write_inlinings(context, decode_inlining(context.bytes), is_core_library ? write_inlinee : write_ambiguous_inlinee);
}

void write_inlining2(const SectionContext& context) { write_inlinings(context, decode_inlining2(context.bytes)); }

void write_cross_module_inlining(const SectionContext& context) {
  const bool multi_module = context.image.header().table.has_flag(header_flag::multi_module_bubble);
  write_inlinings(context, decode_cross_module_inlining(context.bytes, multi_module));
}

void write_pgo_data(const SectionContext& context) {
  static constexpr Key records_key{"records", ""};
  NamePrinter names(context.image.modules());
  TypeStore types;
  const Sink::Scope list = context.sink.list(key::entries);
  for (const uint32_t position : native_hashtable_entries(context.bytes)) {
    context.diagnostics.attempt([&] {
      ByteReader entry(context.bytes, position);
      const MemberReference method = context.image.read_key(entry, types);
      const std::vector<PgoRecord> records = decode_pgo_records(entry);
      const Sink::Scope record = context.sink.item(Layout::paragraph);
      context.name(key::method, [&](Text& out) { names.method(out, method, types, MethodStyle::declaration); });
      const Sink::Scope lines = context.sink.list(records_key);
      for (const PgoRecord& each : records) {
        write_pgo_record(context, each);
      }
    });
  }
}

void write_block_counters(const SectionContext& context) {
  static constexpr Key il_size_key{"il_size", "ILSize"};
  static constexpr Key blocks_key{"blocks", ""};
  static constexpr Key count_key{"count", "ExecutionCount"};
  const unsigned pointer_size = context.image.architecture().traits().pointer_size;
  const Sink::Scope list = context.sink.list(key::entries);
  for (const BlockCounters& counters : decode_block_counters(context.image.addresses(), context.range, pointer_size)) {
    const Sink::Scope record = context.sink.item(Layout::paragraph);
    context.method_name(key::method, context.module, counters.method);
    context.sink.number(il_size_key, counters.il_size);
    const Sink::Scope blocks = context.sink.list(blocks_key);
    for (const BlockCounters::Block& block : counters.blocks) {
      const Sink::Scope line = context.line();
      context.sink.number(profile_il_key, block.il);
      context.sink.number(count_key, block.count);
    }
  }
}

} // namespace r2rscope
