#include "model/function_table.h"

#include "base/search.h"
#include "sources/capture/captured_code.h"

#include <algorithm>

namespace r2rscope {

FunctionTable::FunctionTable(const ImageHeader& header, Diagnostics& diagnostics)
    : header_(header), entry_size_(header.target.architecture->traits().function_entry_size) {
  diagnostics.attempt([&] { entries_ = header.section(SectionId::runtime_functions); });
  diagnostics.attempt([&] { hot_cold_ = header.section(SectionId::hot_cold_map); });
  captured_ = header.capture ? header.capture->functions() : captured_;
  size_ = static_cast<uint32_t>(header.capture ? captured_.size() : entries_.size() / entry_size_);
}

FunctionEntry FunctionTable::operator[](uint32_t index) const {
  if (index < captured_.size()) {
    return captured_[index];
  }
  return header_.target.architecture->unwinding().read_function(
      entries_.slice(uint64_t{index} * entry_size_, entry_size_), header_.addresses, header_.target);
}

std::optional<uint32_t> FunctionTable::find(Rva rva) const {
  const auto after = static_cast<uint32_t>(first_index_where(size_, [&](size_t each) {
    return (captured_.empty() ? header_.target.architecture->code_address(entries_.read<Rva>(each * entry_size_))
                              : captured_[each].code.rva) > rva;
  }));
  return after > 0 && (*this)[after - 1].code.contains(rva) ? std::optional(after - 1) : std::nullopt;
}

uint32_t FunctionTable::first_cold() const {
  return hot_cold_.count<HotColdEntry>() == 0 ? size_ : std::min(size_, hot_cold_.element<HotColdEntry>(0).cold);
}

FunctionRange FunctionTable::cold_functions(uint32_t hot) const {
  const size_t count = hot_cold_.count<HotColdEntry>();
  const auto entry = [&](size_t index) {
    return index < count ? hot_cold_.element<HotColdEntry>(index) : HotColdEntry{size_, size_};
  };
  const size_t index = first_index_where(count, [&](size_t each) { return entry(each).hot >= hot; });
  return entry(index).hot == hot ? FunctionRange{entry(index).cold, entry(index + 1).cold} : FunctionRange{};
}

uint32_t FunctionTable::hot_function(uint32_t index) const {
  const size_t after = first_index_where(
      hot_cold_.count<HotColdEntry>(), [&](size_t each) { return hot_cold_.element<HotColdEntry>(each).cold > index; });
  return after == 0 ? index : hot_cold_.element<HotColdEntry>(after - 1).hot;
}

} // namespace r2rscope
