#include "sources/process/mibc_record.h"

#include "base/deflate.h"
#include "formats/mibc/mibc_writer.h"
#include "sources/process/identity_printer.h"

#include <unordered_set>

namespace r2rscope {
namespace {

/// 0 is null, and the runtime has a few numbers more for what it cannot name. A MIBC keeps them.
bool is_real_handle(int64_t handle) { return handle < 0 || handle > 33; }

} // namespace

class MibcRecord::Writer {
public:
  Writer(const MibcRecord& record, const AssemblySet& assemblies) : record_(record), assemblies_(assemblies) {}

  void add(const MethodIdentity& method) {
    TypeStore types;
    const MemberReference instance = instance_of(method, types);
    profile_.add(assemblies_, instance, types);
    // A MIBC cannot name an async variant, and its counts do not fit the method's other body.
    const auto counted = method.is_async_variant ? record_.counts_.end() : record_.counts_.find(&method);
    for (size_t index = 0; counted != record_.counts_.end() && index < counted->second.size(); ++index) {
      profile_.add(assemblies_, instance, types, {.records = with_tokens(counted->second[index])});
    }
  }

  std::vector<uint8_t> finish() { return profile_.finish(); }

private:
  std::vector<PgoRecord> with_tokens(std::vector<PgoRecord> records) {
    for (PgoRecord& record : records) {
      for (int64_t& value : record.values) {
        if (record.holds_handles() && is_real_handle(value)) {
          const auto [known, is_new] = tokens_.try_emplace(value, unknown_mibc_handle);
          if (is_new) {
            succeeds([&] { tokens_[value] = raw(record.holds_types() ? type_token(value) : method_token(value)); });
          }
          value = known->second;
        }
      }
    }
    return records;
  }

  Token type_token(int64_t handle) {
    TypeStore types;
    ByteReader reader{Bytes(record_.counted_types_.at(handle))};
    const Types read = types.read(reader, {}, {});
    return profile_.references().type(assemblies_, types[read].front());
  }

  Token method_token(int64_t handle) {
    const MethodIdentity* method = record_.counted_methods_.at(handle);
    if (method == nullptr || !method->name.empty()) {
      fail(Problem::reference, "no assembly names the method");
    }
    TypeStore types;
    return profile_.references().method(assemblies_, instance_of(*method, types), types).token;
  }

  const MibcRecord& record_;
  const AssemblySet& assemblies_;
  MibcWriter profile_;
  std::unordered_map<int64_t, int64_t> tokens_;
};

/// One that cannot be identified stays empty.
void MibcRecord::identify_handles(const PgoRecord& record, TypeSystem& types) {
  for (const int64_t handle : record.values) {
    if (is_real_handle(handle)) {
      succeeds([&] {
        if (record.holds_types() && counted_types_.try_emplace(handle).second) {
          ByteWriter signature;
          types.write_type(signature, static_cast<uint64_t>(handle));
          counted_types_[handle] = signature.take();
        } else if (!record.holds_types() && counted_methods_.try_emplace(handle).second) {
          counted_methods_[handle] = &types.identify_method(static_cast<uint64_t>(handle));
        }
      });
    }
  }
}

void MibcRecord::add_counts(const Instrumentation& counted, TypeSystem& types) {
  for (const auto& [method, records] : counted) {
    succeeds([&] { counts_[&types.identify_method(method)].push_back(records); });
    for (const PgoRecord& record : records) {
      if (record.holds_handles()) {
        identify_handles(record, types);
      }
    }
  }
}

void MibcRecord::write(std::span<const CollectedBody* const> bodies, const AssemblySet& assemblies,
                       CaptureWriter& writer) const {
  Writer profile(*this, assemblies);
  std::unordered_set<const MethodIdentity*> added;
  for (const CollectedBody* body : bodies) {
    if (body->method->name.empty() && added.insert(body->method).second) {
      succeeds([&] { profile.add(*body->method); });
    }
  }
  const std::vector<uint8_t> whole = profile.finish();
  const std::vector<uint8_t> deflated = deflate(Bytes(whole).chars());
  writer.add(CapturedMibc{Bytes(deflated), static_cast<uint32_t>(whole.size())});
}

} // namespace r2rscope
