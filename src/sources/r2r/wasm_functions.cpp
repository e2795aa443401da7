#include "sources/r2r/wasm_functions.h"

#include "arch/wasm/wasm_disassembler.h"
#include "base/search.h"
#include "formats/wasm/module.h"
#include "formats/wasm/webcil.h"

#include <algorithm>

namespace r2rscope {
namespace {

struct WasmFunctionEntry {
  static constexpr uint32_t funclet_flag = 0x8000'0000;

  uint32_t start;
  Rva unwind;
};

/// Where the virtual addresses of one method lie in its code.
class VirtualAddresses {
public:
  VirtualAddresses(const MethodBody& body, const FunctionTable& functions) : body_(body) {
    for (const Function& function : body.functions) {
      // The table of functions counts each twice.
      firsts_.push_back((functions.stored_start(function.index) - functions.stored_start(body.method.function)) / 2);
      stores_.push_back(stores_in(function));
    }
  }

  const Function& function_of(uint32_t address) const { return body_.functions[index_of(address)]; }

  uint32_t end_of_function(uint32_t address) const {
    return function_of(address).offset + static_cast<uint32_t>(function_of(address).code.size());
  }

  /// Of the first store of `address` or a later one, in the function that has `within`.
  std::optional<uint32_t> store_from(uint32_t address, uint32_t within) const {
    const std::vector<Store>& stores = stores_[index_of(within)];
    const auto found = std::ranges::lower_bound(stores, address, {}, &Store::address);
    return found != stores.end() ? std::optional(found->offset) : std::nullopt;
  }

private:
  struct Store {
    uint64_t address = 0;
    uint32_t offset = 0;
  };

  /// `local.get 0`, `i32.const ADDRESS`, `i32.store 4`. In rising order: the code that resumes an async method comes
  /// first and stores a later address, so a store is left out if a lower one follows.
  static std::vector<Store> stores_in(const Function& function) {
    using namespace std::string_view_literals;
    constexpr std::string_view before = "\x20\x00\x41"sv;
    constexpr std::string_view after = "\x36\x00\x04"sv;
    std::vector<Store> stores;
    const std::string_view code = function.code.chars();
    for (size_t at = code.find(before); at != std::string_view::npos; at = code.find(before, at + 1)) {
      ByteReader reader(function.code, at + before.size());
      const uint64_t address = reader.leb128();
      if (!code.substr(reader.position()).starts_with(after)) {
        continue;
      }
      while (!stores.empty() && stores.back().address > address) {
        stores.pop_back();
      }
      if (stores.empty() || address > stores.back().address) {
        stores.push_back({address, function.offset + static_cast<uint32_t>(at)});
      }
    }
    return stores;
  }

  size_t index_of(uint32_t address) const {
    return std::max<size_t>(first_index_where(firsts_.size(), [&](size_t each) { return firsts_[each] > address; }),
                            1) -
           1;
  }

  const MethodBody& body_;
  std::vector<uint32_t> firsts_;
  std::vector<std::vector<Store>> stores_;
};

} // namespace

WasmFunctions::WasmFunctions(const ImageHeader& header, Diagnostics& diagnostics) {
  diagnostics.attempt([&] {
    entries_ = header.section(SectionId::runtime_functions);
    const Bytes module = header.addresses.find(wasm_file_rva);
    const std::vector<Bytes> functions = WasmModule(module).functions();
    for (const Bytes& function : functions | std::views::take(entries_.count<WasmFunctionEntry>())) {
      code_.push_back({wasm_file_rva + static_cast<uint32_t>(function.data() - module.data()),
                       static_cast<uint32_t>(function.size())});
    }
    if (code_.size() < entries_.count<WasmFunctionEntry>()) {
      entries_.fail(0, "lists more functions than the ", code_.size(), " that the module has");
    }
  });
}

FunctionEntry WasmFunctions::operator[](uint32_t index) const {
  if (index >= code_.size()) {
    entries_.fail(0, "has no function ", index);
  }
  return {code_[index], entries_.element<WasmFunctionEntry>(index).unwind};
}

Rva WasmFunctions::stored_start(uint32_t index) const {
  return Rva{entries_.element<WasmFunctionEntry>(index).start & ~WasmFunctionEntry::funclet_flag};
}

std::optional<uint32_t> WasmFunctions::end_of_method(uint32_t first) const {
  uint32_t end = first + 1;
  while (end < size() && (entries_.element<WasmFunctionEntry>(end).start & WasmFunctionEntry::funclet_flag) != 0) {
    ++end;
  }
  return end;
}

size_t WasmFunctions::count_up_to(Rva rva) const {
  return first_index_where(code_.size(), [&](size_t each) { return code_[each].rva > rva; });
}

void place_wasm_bounds(MethodBody& body, Disassembler& code) {
  // For the end of each instruction: its offset as it was, and how many bytes have been taken out before it.
  std::vector<std::pair<uint32_t, uint32_t>> ends{{0, 0}};
  for (const Function& function : body.functions) {
    code.decode(std::array{CodeRange{function.rva, function.code}});
    Bytes before;
    for (const Instruction& instruction : code.instructions()) {
      const InstructionForm& form = code.form(instruction);
      const Bytes bytes = function.code.slice(instruction.rva - function.rva, form.size);
      const bool is_instruction = form.flow != Flow::data && form.flow != Flow::undecoded;
      const uint32_t taken = is_instruction ? wasm::bytes_taken_out(bytes, std::exchange(before, bytes)) : 0;
      ends.emplace_back(ends.back().first + form.size + taken, ends.back().second + taken);
    }
  }
  for (Bound& bound : body.debug.bounds) {
    bound.native -= std::ranges::upper_bound(ends, std::pair(bound.native, UINT32_MAX))[-1].second;
  }
}

std::vector<ExceptionClause> place_wasm_clauses(Bytes stored, const MethodBody& body, const FunctionTable& functions) {
  std::vector<ExceptionClause> clauses;
  if (stored.empty()) {
    return clauses;
  }
  const VirtualAddresses addresses(body, functions);
  for (size_t index = 0; index < stored.count<ExceptionClause>(); ++index) {
    const auto given = stored.element<ExceptionClause>(index);
    ExceptionClause& placed = clauses.emplace_back(given);
    placed.try_start =
        addresses.store_from(given.try_start, given.try_start).value_or(addresses.function_of(given.try_start).offset);
    placed.try_end =
        addresses.store_from(given.try_end, given.try_start).value_or(addresses.end_of_function(given.try_start));
    placed.handler_start = addresses.function_of(given.handler_start).offset;
    placed.handler_end = addresses.end_of_function(given.handler_start);
    if (given.has(ExceptionClause::filter)) {
      placed.type_or_filter = addresses.function_of(given.type_or_filter).offset;
    }
  }
  return clauses;
}

} // namespace r2rscope
