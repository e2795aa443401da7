#include "sources/r2r/thunks.h"

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>
#include <unordered_set>

namespace r2rscope {
namespace {

class ThunkFinder {
public:
  ThunkFinder(const R2rImage& image, Diagnostics& diagnostics)
      : image_(image), diagnostics_(diagnostics), reader_(image) {}

  std::vector<ImportThunk> find() {
    diagnostics_.attempt([&] { follow_cells(); });
    for_each_function([&](const FunctionEntry& function) { follow_personality(function); });
    // Reading all of the code takes far longer than the rest.
    if (!fill_their_section()) {
      const std::unique_ptr<Disassembler> code =
          image_.architecture().instructions().make_disassembler(image_.addresses(), {});
      for_each_function([&](const FunctionEntry& function) { follow_code(*code, function); });
    }
    return named();
  }

private:
  struct Found {
    uint32_t size = 0;
    /// The cell that its code mentions.
    CellIndex cell;
    /// The cells that hold its address until they are filled, and the last of those.
    uint32_t user_count = 0;
    CellIndex user;
  };

  /// Damage is left for whoever reads the method to report. Functions that overlap are skipped, to bound the work.
  template <class Visit> void for_each_function(const Visit& visit) const {
    Diagnostics damage;
    Rva reached{};
    for (uint32_t index = 0; index < image_.functions().size() && !damage.is_full(); ++index) {
      damage.attempt([&] {
        if (const FunctionEntry function = image_.functions()[index]; function.code.rva >= reached) {
          visit(function);
          reached = std::max(reached, function.code.end());
        }
      });
    }
  }

  /// Null if there is no thunk at the address.
  Found* consider(Rva stored) {
    const Rva rva = image_.architecture().code_address(stored);
    if (!considered_.insert(rva).second) {
      const auto known = found_.find(rva);
      return known != found_.end() ? &known->second : nullptr;
    }
    const std::optional<ThunkReader::Thunk> thunk = reader_.read(rva);
    return thunk ? &(found_[rva] = {thunk->size, thunk->cell}) : nullptr;
  }

  void follow_cells() {
    const std::vector<ImportSection>& sections = image_.imports().sections();
    for (uint32_t section = 0; section < sections.size(); ++section) {
      const Bytes cells = image_.addresses().find(sections[section].stored.cells.rva);
      for (uint32_t cell = 0; cell < sections[section].cell_count; ++cell) {
        // The low half of a pointer is enough, since an RVA has 32 bits.
        const Bytes stored = cells.clip(uint64_t{cell} * sections[section].cell_size, 4);
        const uint32_t value = stored.size() == 4 ? stored.read<uint32_t>(0) : 0;
        const Rva rva{value - static_cast<uint32_t>(image_.addresses().preferred_base())};
        if (Found* thunk = value != 0 ? consider(rva) : nullptr) {
          ++thunk->user_count;
          thunk->user = {section, cell};
        }
      }
    }
  }

  void follow_personality(const FunctionEntry& function) {
    const Bytes record = image_.addresses().at(function.unwind, "unwind info");
    if (const std::optional<Rva> personality =
            image_.architecture().unwinding().measure_unwind(record, image_.target()).personality;
        personality && personality != std::exchange(last_personality_, personality)) {
      consider(*personality);
    }
  }

  void follow_code(Disassembler& code, const FunctionEntry& function) {
    code.decode(std::array{CodeRange{function.code.rva, image_.addresses().at(function.code, "code")}});
    for (const Instruction& instruction : code.instructions()) {
      if ((instruction.use == TargetUse::code || instruction.use == TargetUse::address) &&
          !function.code.contains(instruction.target) && !image_.imports().find(instruction.target)) {
        consider(instruction.target);
      }
    }
  }

  /// Whether those found so far all lie in the section, with only padding between them.
  bool fill_their_section() const {
    const auto is_padding = [&](Rva start, Rva end) {
      return start <= end && std::ranges::all_of(image_.addresses().find(start).clip(0, end - start).span(),
                                                 [](uint8_t each) { return each == 0x00 || each == 0xcc; });
    };
    const RvaRange section = image_.header().table.find(SectionId::thunks).value_or(RvaRange{});
    Rva reached = image_.architecture().code_address(section.rva);
    for (const auto& [rva, thunk] : found_) {
      if (!is_padding(reached, rva) || rva >= section.end()) {
        return false;
      }
      reached = rva + thunk.size;
    }
    return !found_.empty() && is_padding(reached, section.end());
  }

  std::vector<ImportThunk> named() const {
    std::vector<ImportThunk> thunks;
    std::unordered_map<std::string, uint32_t> uses;
    for (const auto& [rva, thunk] : found_) {
      if (!thunks.empty() && rva < thunks.back().code.end()) {
        continue;
      }
      // A thunk that serves one cell is named for that, and a shared one for the helper that it jumps to.
      std::string name =
          concat("thunk to ", image_.imports().name(thunk.user_count == 1 ? thunk.user : thunk.cell, diagnostics_));
      const uint32_t use = ++uses[name];
      thunks.push_back({{rva, thunk.size}, use == 1 ? std::move(name) : concat(name, " #", use)});
    }
    return thunks;
  }

  const R2rImage& image_;
  Diagnostics& diagnostics_;
  ThunkReader reader_;
  std::unordered_set<Rva> considered_;
  std::map<Rva, Found> found_;
  std::optional<Rva> last_personality_;
};

} // namespace

std::optional<ThunkReader::Thunk> ThunkReader::read(Rva rva) {
  constexpr uint32_t longest_thunk = 64;
  const std::optional<CellIndex> cell =
      image_.functions().find(rva) ? std::nullopt : references_.cell_behind_thunk(rva);
  if (!cell) {
    return std::nullopt;
  }
  for (const Instruction& instruction : decode({rva, longest_thunk}).instructions()) {
    if (image_.functions().find(instruction.rva)) {
      break;
    }
    if (const InstructionForm& form = code_->form(instruction); form.flow == Flow::jump) {
      return Thunk{instruction.rva - rva + form.size, *cell};
    }
  }
  return std::nullopt;
}

const Disassembler& ThunkReader::decode(RvaRange range) {
  if (code_ == nullptr) {
    code_ = image_.architecture().instructions().make_disassembler(image_.addresses(), {});
  }
  code_->decode(std::array{CodeRange{range.rva, image_.addresses().find(range.rva).clip(0, range.size)}});
  return *code_;
}

std::vector<ImportThunk> find_thunks(const R2rImage& image, Diagnostics& diagnostics) {
  return ThunkFinder(image, diagnostics).find();
}

} // namespace r2rscope
