// The reader of a process's memory, and of the core files that hold it.

#include "sources/process/code_collector.h"
#include "sources/process/core_dump.h"
#include "targets.h"

namespace r2rscope::fuzz {

namespace {

struct Edit {
  /// Counted in the order of reading.
  uint16_t page = 0;
  /// Counted among the page's words that are not zero.
  uint16_t word = 0;
  uint16_t operand = 0;
  uint16_t kind = 0;
};

/// A dump is too large to be an input, so the input is a list of changes to one.
class EditedMemory final : public AddressSpace {
public:
  EditedMemory(const AddressSpace& sound, Bytes edits) : sound_(sound) {
    for (size_t index = 0; index < edits.count<Edit>(); ++index) {
      const auto edit = edits.element<Edit>(index);
      edits_.emplace(edit.page % most_reads, edit);
    }
  }

  std::vector<uint8_t> read_some(uint64_t address, size_t size) const override {
    std::vector<uint8_t> bytes = sound_.read_some(address, size);
    const auto [first, end] = edits_.equal_range(numbers_.try_emplace(address, numbers_.size()).first->second);
    for (auto each = first; each != end; ++each) {
      apply(each->second, bytes);
    }
    return bytes;
  }
  std::vector<ProcessMapping> mappings() const override { return sound_.mappings(); }
  std::filesystem::path find_file(std::string_view mapped_path) const override { return sound_.find_file(mapped_path); }

private:
  static constexpr size_t most_reads = 512;

  static void apply(const Edit& edit, std::vector<uint8_t>& bytes) {
    std::vector<size_t> used;
    const Bytes words(bytes);
    for (size_t index = 0; index < words.count<uint64_t>(); ++index) {
      if (words.element<uint64_t>(index) != 0) {
        used.push_back(index);
      }
    }
    if (used.empty()) {
      return;
    }
    const size_t at = used[edit.word % used.size()];
    const auto old = words.element<uint64_t>(at);
    const std::array values{words.element<uint64_t>(used[edit.operand % used.size()]),
                            old ^ (uint64_t{1} << (edit.operand % 64)), old - edit.operand, uint64_t{edit.operand},
                            old | (uint64_t{UINT32_MAX} << (edit.operand % 2 * 32))};
    std::memcpy(&bytes[at * sizeof old], &values.at(edit.kind % values.size()), sizeof old);
  }

  const AddressSpace& sound_;
  std::multimap<size_t, Edit> edits_;
  mutable std::map<uint64_t, size_t> numbers_;
};

void capture_memory(const AddressSpace& memory) {
  CodeCollector collector(memory);
  const std::vector<const CollectedBody*> bodies = collector.all_bodies();
  collector.name_addresses(bodies);
  for (const CollectedBody* body : bodies) {
    collector.body_at(body->address + body->code.code.size());
    collector.stub_at(body->address + body->code.code.size());
  }
  CaptureWriter writer;
  collector.write(bodies, writer);
  Diagnostics diagnostics;
  const std::vector<uint8_t> file = writer.finish();
  const size_t count = Capture::read(Bytes(file), diagnostics).bodies.size();
  require(diagnostics.empty() && count == bodies.size(), "a capture that was made can be read");
}

} // namespace

void process(Bytes input) {
  static const CoreDump sound(InputFile::open("seeds/process.core"));
  capture_memory(EditedMemory(sound, input));
}

void core(Bytes input) { capture_memory(CoreDump(file_of(input), scratch_folder())); }

} // namespace r2rscope::fuzz
