#include "linux/gdb/session.h"

#include "arch/native_abi.h"
#include "linux/gdb/debugger_store.h"

#include <embedded/r2rscope_gdb_py.h>
#include <re2/re2.h>

namespace r2rscope {

std::string_view gdb_script() { return embedded::r2rscope_gdb_py; }

GdbSession::GdbSession(Debugger debugger, const std::filesystem::path& root)
    : debugger_(std::move(debugger)), process_(debugger_, root), images_(root, debugger_store()) {}

std::vector<LoadedImage> GdbSession::refresh(Diagnostics& diagnostics) {
  sections_.reset();
  const std::vector<ProcessMapping> mappings = process_.mappings();
  std::vector<LoadedImage> found = images_.find_new(mappings, debugger_.read_memory, diagnostics);
  if (!found.empty()) {
    target_ = found.front().target;
  }
  for (const ProcessMapping& mapping : mappings) {
    if (mapping.is_shared && mapping.may_be_executable && mapping.path.starts_with(double_mapped_file)) {
      note_unwritable(mapping.start, mapping.start + mapping.pages.size);
    }
  }
  return found;
}

JitSymbols* GdbSession::jit() {
  if (!jit_ && target_.architecture != nullptr) {
    succeeds([&] { jit_.emplace(process_); });
  }
  return jit_ ? &*jit_ : nullptr;
}

SymbolFileChanges GdbSession::add_bodies(Diagnostics& diagnostics) {
  JitSymbols* symbols = jit();
  if (symbols == nullptr) {
    return {};
  }
  sections_.reset();
  const std::vector<const CollectedBody*> bodies = symbols->collector().all_bodies();
  if (!std::exchange(has_told_gaps_, true)) {
    for (const std::string& gap : symbols->collector().gaps(bodies)) {
      diagnostics.add(Problem::input, gap);
    }
  }
  return symbols->add(bodies, diagnostics);
}

SymbolFileChanges GdbSession::add_body(uint64_t address, Diagnostics& diagnostics) {
  JitSymbols* symbols = jit();
  const CollectedBody* body = symbols != nullptr ? symbols->collector().body_at(address) : nullptr;
  sections_.reset();
  return body != nullptr ? symbols->add(std::array{body}, diagnostics) : SymbolFileChanges();
}

std::vector<std::string> GdbSession::names_at(uint64_t address) {
  JitSymbols* symbols = jit();
  const CollectedBody* body = symbols != nullptr ? symbols->collector().body_at(address) : nullptr;
  return body != nullptr && body->address == address ? symbols->names_in(*body) : std::vector<std::string>();
}

std::optional<uint32_t> GdbSession::method_end(const std::string& path, uint32_t line) {
  JitSymbols* symbols = jit();
  return symbols != nullptr ? symbols->method_end(path, line) : std::nullopt;
}

void GdbSession::note_unwritable(uint64_t start, uint64_t end) {
  while (start < end) {
    const auto next = known_unwritable_.upper_bound(start);
    if (next != known_unwritable_.begin() && start < std::prev(next)->second) {
      start = std::prev(next)->second;
      continue;
    }
    unwritable_.emplace_back(start, next != known_unwritable_.end() ? std::min(end, next->first) : end);
    known_unwritable_.insert(unwritable_.back());
  }
}

bool GdbSession::is_known_to_gdb(uint64_t address) {
  if (!sections_) {
    // A core's own sections are called load1, load2 and so on.
    static const RE2 section(R"(0x(\w+) - 0x(\w+) is [._])", RE2::Latin1);
    const std::string text = debugger_.run("info files");
    re2::StringPiece rest(text);
    sections_.emplace();
    for (uint64_t start = 0, end = 0; RE2::FindAndConsume(&rest, section, RE2::Hex(&start), RE2::Hex(&end));) {
      (*sections_)[start] = std::max((*sections_)[start], end);
    }
  }
  const auto next = sections_->upper_bound(address);
  return next != sections_->begin() && address < std::prev(next)->second;
}

/// With the runtime's contract, this is code that was compiled since gdb last stopped for the user.
std::optional<JitFrame> GdbSession::find_frame(uint64_t address) {
  if (!jit_) {
    return search_jit_frame(address, target_, debugger_.read_memory);
  }
  const CollectedBody* body = jit_->collector().body_at(address);
  return body != nullptr ? jit_frame_in(*body, address, target_) : std::nullopt;
}

std::optional<CallerFrame> GdbSession::unwind(uint64_t address, bool is_innermost) {
  if (target_.architecture == nullptr || is_known_to_gdb(address)) {
    return std::nullopt;
  }
  if (const std::optional<JitFrame> frame = find_frame(address)) {
    return apply(frame->rules, frame->function);
  }
  return is_innermost ? apply(entry_rules(target_), address) : std::nullopt;
}

std::optional<CallerFrame> GdbSession::apply(const dwarf::FrameRow& rules, uint64_t function) const {
  const ArchitectureTraits& traits = target_.architecture->traits();
  const NativeAbi& abi = target_.architecture->frames().native_abi();
  std::map<uint32_t, std::string_view> names;
  for (uint32_t number = 0; number < traits.register_names.size(); ++number) {
    names.emplace(abi.dwarf_register(make_register(number)), traits.register_names[number]);
  }
  const std::optional<uint64_t> base = debugger_.read_register(names[rules.cfa_register]);
  if (!base) {
    return std::nullopt;
  }
  CallerFrame caller{*base + static_cast<uint64_t>(rules.cfa_offset), function};
  const auto value_of = [&](uint32_t number) -> std::optional<uint64_t> {
    const auto rule = rules.saved.find(number);
    if (rule == rules.saved.end()) {
      return debugger_.read_register(names[number]);
    }
    std::vector<uint8_t> bytes;
    if (const std::optional<int64_t> offset = rule->second) {
      bytes = debugger_.read_memory(caller.frame_address + static_cast<uint64_t>(*offset), traits.pointer_size);
    }
    if (bytes.size() != traits.pointer_size) {
      return std::nullopt;
    }
    bytes.resize(sizeof(uint64_t));
    return Bytes(bytes).read<uint64_t>(0);
  };
  for (const auto& [number, name] : names) {
    if (const std::optional<uint64_t> value = value_of(number)) {
      caller.registers[name] = *value;
    }
  }
  caller.registers[target_.architecture->register_name(traits.stack_pointer)] = caller.frame_address;
  const std::optional<uint64_t> return_address = value_of(abi.traits().return_address);
  if (!return_address) {
    return std::nullopt;
  }
  caller.registers["pc"] = *return_address;
  return caller;
}

} // namespace r2rscope
