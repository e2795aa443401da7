#include "sources/r2r/runtime_functions.h"

#include "base/search.h"

#include <algorithm>

namespace r2rscope {

RuntimeFunctions::RuntimeFunctions(const ImageHeader& header, Diagnostics& diagnostics)
    : header_(header), entry_size_(header.target.architecture->traits().function_entry_size) {
  diagnostics.attempt([&] { entries_ = header.section(SectionId::runtime_functions); });
  diagnostics.attempt([&] { hot_cold_ = header.section(SectionId::hot_cold_map); });
  size_ = static_cast<uint32_t>(entries_.size() / entry_size_);
}

FunctionEntry RuntimeFunctions::operator[](uint32_t index) const {
  return header_.target.architecture->unwinding().read_function(
      entries_.slice(uint64_t{index} * entry_size_, entry_size_), header_.addresses, header_.target);
}

size_t RuntimeFunctions::count_up_to(Rva rva) const {
  const Architecture& architecture = *header_.target.architecture;
  return first_index_where(
      size_, [&](size_t each) { return architecture.code_address(entries_.read<Rva>(each * entry_size_)) > rva; });
}

uint32_t RuntimeFunctions::first_cold() const {
  return hot_cold_.count<HotColdEntry>() == 0 ? size() : std::min(size(), hot_cold_.element<HotColdEntry>(0).cold);
}

FunctionRange RuntimeFunctions::cold_functions(uint32_t hot) const {
  const size_t count = hot_cold_.count<HotColdEntry>();
  const auto entry = [&](size_t index) {
    return index < count ? hot_cold_.element<HotColdEntry>(index) : HotColdEntry{size(), size()};
  };
  const size_t index = first_index_where(count, [&](size_t each) { return entry(each).hot >= hot; });
  return entry(index).hot == hot ? FunctionRange{entry(index).cold, entry(index + 1).cold} : FunctionRange{};
}

uint32_t RuntimeFunctions::hot_function(uint32_t index) const {
  const size_t after = first_index_where(
      hot_cold_.count<HotColdEntry>(), [&](size_t each) { return hot_cold_.element<HotColdEntry>(each).cold > index; });
  return after == 0 ? index : hot_cold_.element<HotColdEntry>(after - 1).hot;
}

} // namespace r2rscope
