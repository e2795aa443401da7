#include "report/gc_dump.h"

#include "analysis/listing/gc_state.h"
#include "analysis/listing/places.h"
#include "report/keys.h"

#include <algorithm>
#include <array>

namespace r2rscope {
namespace {

constexpr Key code_offset_key{"offset", "Offset", Style::hex};
constexpr Key plain_offset_key{"", "", Style::hex};

/// Each slot's name, made once for the many places that mention it.
class SlotNames {
public:
  SlotNames(const GcInfo& gc, const Architecture& architecture) {
    spans_.reserve(gc.slots.size());
    for (const GcSlot& slot : gc.slots) {
      const size_t start = text_.size();
      print_gc_slot(text_, slot, architecture);
      text_ << (slot.interior ? "(interior)" : "");
      spans_.push_back(text_.since(start));
    }
  }

  std::string_view operator[](size_t slot) const { return text_.view(spans_[slot]); }

private:
  Text text_;
  std::vector<TextSpan> spans_;
};

void describe_slot(Sink& sink, const GcSlot& slot, const Architecture& architecture) {
  static constexpr Key register_key{"register", "Register", Style::upper};
  static constexpr Key stack_offset_key{"offset", "SpOffset"};
  static constexpr Key interior_key{"interior", "Interior"};
  static constexpr Key pinned_key{"pinned", "Pinned"};
  static constexpr Key untracked_key{"untracked", "Untracked"};
  static constexpr Key this_key{"this", "This"};
  static constexpr Key pushed_key{"pushed", "Pushed"};
  static constexpr std::array<std::string_view, 4> kinds{"caller_sp", "sp", "frame", "register"};
  const auto flag_if_set = [&](const Key& key, bool value) {
    if (value) {
      sink.flag(key, true);
    }
  };
  sink.string(key::kind, kinds.at(static_cast<size_t>(slot.base)));
  if (slot.reg != Register::none) {
    sink.string(register_key, architecture.register_name(slot.reg));
  }
  if (slot.base != GcSlot::Base::reg) {
    sink.number(stack_offset_key, slot.offset);
  }
  flag_if_set(interior_key, slot.interior);
  flag_if_set(pinned_key, slot.pinned);
  flag_if_set(untracked_key, slot.untracked);
  flag_if_set(this_key, slot.is_this);
  flag_if_set(pushed_key, slot.pushed);
}

void dump_slots(Sink& sink, const GcInfo& gc, const Architecture& architecture) {
  static constexpr Key slots_key{"slots", "Slots"};
  static constexpr Key number_key{"", "Slot"};
  const Sink::Scope list = sink.list(slots_key);
  int64_t number = 0;
  for (const GcSlot& slot : gc.slots) {
    const Sink::Scope line = sink.item(Layout::line);
    sink.number(number_key, number++);
    describe_slot(sink, slot, architecture);
  }
}

void dump_safepoints(Sink& sink, const GcInfo& gc, const SlotNames& names) {
  static constexpr Key offsets_key{"safepoints", "", Style::hidden};
  static constexpr Key liveness_key{"safepoint_liveness", "SafePoints"};
  static constexpr Key live_key{"live", "Live"};
  {
    const Sink::Scope list = sink.list(offsets_key);
    for (const Safepoint& safepoint : gc.safepoints) {
      sink.number(plain_offset_key, safepoint.offset);
    }
  }
  const Sink::Scope list = sink.list(liveness_key);
  for (const Safepoint& safepoint : gc.safepoints) {
    const Sink::Scope line = sink.item(Layout::line);
    sink.number(code_offset_key, safepoint.offset);
    const Sink::Scope live = sink.list(live_key);
    for (const uint32_t slot : gc.live_at(safepoint)) {
      sink.described(Sink::no_key, slot, names[slot]);
    }
  }
}

void dump_ranges(Sink& sink, const Key& key, std::span<const OffsetRange> ranges) {
  const Sink::Scope list = sink.list(key);
  for (const OffsetRange& range : ranges) {
    const Sink::Scope pair = sink.list(Sink::no_key, Layout::line);
    sink.number(plain_offset_key, range.start);
    sink.number(plain_offset_key, range.end);
  }
}

void dump_stack_changes(Sink& sink, const GcInfo& gc) {
  static constexpr Key epilogs_key{"epilogs", "Epilogs"};
  static constexpr Key no_gc_key{"no_gc_regions", "NoGCRegions"};
  static constexpr Key depths_key{"stack_depths", "PushedArguments"};
  static constexpr Key bytes_key{"bytes", "Bytes"};
  dump_ranges(sink, epilogs_key, gc.epilogs);
  dump_ranges(sink, no_gc_key, gc.no_gc_regions);
  const Sink::Scope list = sink.list(depths_key);
  for (const StackDepth& depth : gc.stack_depths) {
    const Sink::Scope line = sink.item(Layout::line);
    sink.number(code_offset_key, depth.offset);
    sink.number(bytes_key, depth.bytes);
  }
}

void dump_interruptible(Sink& sink, const GcInfo& gc, const SlotNames& names) {
  static constexpr Key ranges_key{"interruptible", "InterruptibleRanges"};
  static constexpr Key transitions_key{"transitions", "Transitions"};
  static constexpr Key slot_key{"slot", "Slot"};
  static constexpr Key live_key{"live", "Live"};
  dump_ranges(sink, ranges_key, gc.interruptible);
  const Sink::Scope list = sink.list(transitions_key);
  for (const GcTransition& transition : gc.transitions) {
    const Sink::Scope line = sink.item(Layout::line);
    sink.number(code_offset_key, transition.offset);
    sink.described(slot_key, transition.slot, names[transition.slot]);
    sink.flag(live_key, transition.live);
  }
}

} // namespace

void dump_gc_info(Sink& sink, const MethodBody& body, const Architecture& architecture, bool raw) {
  static constexpr Key gc_key{"gc", "GC Info"};
  static constexpr Key length_key{"code_length", "CodeLength"};
  static constexpr Key frame_register_key{"frame_register", "StackBaseRegister", Style::upper};
  const GcInfo& gc = body.gc;
  const Sink::Scope record = sink.record(gc_key, Layout::paragraph);
  sink.number(length_key, gc.code_length);
  sink.number(key::size, static_cast<int64_t>(gc.size));
  if (gc.frame_register != Register::none) {
    sink.string(frame_register_key, architecture.register_name(gc.frame_register));
  }
  for (const Property& property : gc.header) {
    sink.property(property);
  }
  const SlotNames names(gc, architecture);
  dump_slots(sink, gc, architecture);
  dump_safepoints(sink, gc, names);
  dump_interruptible(sink, gc, names);
  if (architecture.traits().pushes_arguments) {
    dump_stack_changes(sink, gc);
  }
  if (raw) {
    sink.bytes(key::raw, body.gc_bytes);
  }
}

void dump_gc_states(Sink& sink, const CodeSource& image, const MethodBody& body, std::span<const uint64_t> addresses) {
  static constexpr Key list_key{"at", ""};
  static constexpr Key heading_key{"", "GC State"};
  static constexpr Key state_key{"state", "State"};
  static constexpr Key frame_size_key{"frame_size", "FrameSize"};
  static constexpr Key depth_key{"pushed_bytes", "PushedBytes"};
  static constexpr Key unrecorded_key{"", "ReturnKind"};
  static constexpr Key live_key{"live", "Live"};
  static constexpr std::array<std::string_view, 3> kinds{"unsafe", "safepoint", "interruptible"};
  const GcInfo& gc = body.gc;
  const SlotNames names(gc, image.architecture());
  const auto copy_property = [&](std::string_view id) {
    const auto found = std::ranges::find_if(gc.header, [&](const Property& each) { return each.key->id == id; });
    if (found != gc.header.end()) {
      sink.property(*found);
    }
    return found != gc.header.end();
  };
  const Sink::Scope list = sink.list(list_key);
  for (const uint64_t address : addresses) {
    const Rva rva = image.rva_of(address).value_or(Rva{});
    const std::optional<GcState> state = gc.header.empty() ? std::nullopt : gc_state_at(image, body, rva);
    if (!state) {
      continue;
    }
    const Sink::Scope record = sink.record(heading_key, Layout::paragraph);
    sink.address(key::rva, rva);
    sink.number(code_offset_key, state->offset);
    sink.string(state_key, kinds.at(static_cast<size_t>(state->kind)));
    if (state->frame_size) {
      sink.number(frame_size_key, *state->frame_size);
    } else {
      copy_property(frame_size_key.id);
    }
    if (const std::optional<uint32_t> depth = gc.stack_depth_at(state->offset)) {
      sink.number(depth_key, *depth);
    }
    if (!copy_property("return_kind")) {
      sink.string(unrecorded_key, "not recorded in this version");
    }
    const Sink::Scope live = sink.list(live_key);
    for (const uint32_t slot : state->live) {
      const Sink::Scope line = sink.item(Layout::line);
      sink.string(key::title, names[slot]);
      describe_slot(sink, gc.slots[slot], image.architecture());
    }
  }
}

} // namespace r2rscope
