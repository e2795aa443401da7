#include "arch/zydis/form_index.h"

#include <utility>

namespace r2rscope {

FormIndex::Form FormIndex::learn(Window window, InstructionShape shape, unsigned opcode_size, Form new_form) {
  constexpr size_t most_entries = size_t{1} << 16;
  if (++learned_ * 4 > entries_.size() && entries_.size() < most_entries) {
    grow();
  }
  const uint8_t number = number_of(shape);
  if (shape.is_absolute) {
    absolute_shapes_.at(shape.size).at(shape.field_offset) = number;
  }
  guesses_[guess_slot(window, std::clamp(opcode_size, shortest_guess, longest_guess))] =
      shape.is_absolute ? number_of({shape.size}) : number;
  const Window key = key_of(window, number);
  Entry& entry = entries_[entry_slot(key)];
  if (entry.key != key) {
    entry = {key, new_form};
  }
  return entry.form;
}

void FormIndex::clear() { std::ranges::fill(entries_, Entry{}); }

uint8_t FormIndex::number_of(InstructionShape shape) {
  // Fifteen lengths, with a few places for the field in each, make far fewer than 256 shapes.
  const auto known = std::ranges::find(shapes_, shape, &KnownShape::shape);
  if (known != shapes_.end()) {
    return static_cast<uint8_t>(known - shapes_.begin());
  }
  std::array<uint8_t, sizeof(Window)> mask{};
  std::fill_n(mask.begin(), shape.size, 0xff);
  std::fill_n(mask.begin() + shape.field_offset, shape.field_size, 0);
  shapes_.push_back({shape, window_at(mask)});
  return static_cast<uint8_t>(shapes_.size() - 1);
}

void FormIndex::grow() {
  for (const Entry& entry : std::exchange(entries_, std::vector<Entry>(entries_.size() * 4))) {
    if (entry.key != Window{}) {
      entries_[entry_slot(entry.key)] = entry;
    }
  }
}

} // namespace r2rscope
