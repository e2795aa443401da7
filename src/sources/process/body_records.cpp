#include "sources/process/body_records.h"

namespace r2rscope {
namespace {

std::vector<CapturedInline> inline_tree_of(const CollectedBody& body, bool trusts_calls, MethodRecords& records) {
  std::vector<const MethodCalls*> calls;
  calls.reserve(body.inlinees.size());
  for (const MethodIdentity* method : body.inlinees) {
    calls.push_back(&records.calls(*method));
  }
  std::vector<CapturedInline> tree = complete_inline_tree(body.code.inlines, calls, trusts_calls);
  for (size_t index = 0; index < tree.size(); ++index) {
    tree[index].method = records.find(*body.inlinees[index]);
  }
  return tree;
}

} // namespace

void write_body(const CollectedBody& body, bool trusts_calls, MethodRecords& records, CaptureWriter& writer) {
  const ProcessCode& code = body.code;
  const MethodId method = records.find(*body.method);
  const std::vector<TextId> caught_types = records.caught_types(*body.method, code.clauses);
  const std::vector<CapturedInline> tree = inline_tree_of(body, trusts_calls, records);
  std::vector<CapturedTarget> targets;
  targets.reserve(body.callees.size());
  for (const auto& [native, name] : body.callees) {
    targets.push_back({native, writer.text(name)});
  }
  std::vector<CapturedReferent> referents;
  referents.reserve(body.referents.size());
  for (const auto& [native, referent] : body.referents) {
    referents.push_back({native, writer.text(referent.name), referent.kind});
  }
  writer.add(CapturedBody{.method = method,
                          .address = body.address,
                          .tier = writer.text(body.tier),
                          .code = Bytes(code.code),
                          .data = Bytes(code.data),
                          .functions = StoredArray<CapturedFunction>::of(code.functions),
                          .unwind = Bytes(code.unwind.bytes()),
                          .gc = Bytes(code.gc),
                          .debug = Bytes(code.debug),
                          .clauses = StoredArray<ExceptionClause>::of(code.clauses),
                          .caught_types = StoredArray<TextId>::of(caught_types),
                          .inlines = StoredArray<CapturedInline>::of(tree),
                          .mappings = StoredArray<CapturedMapping>::of(code.mappings),
                          .targets = StoredArray<CapturedTarget>::of(targets),
                          .referents = StoredArray<CapturedReferent>::of(referents)});
}

} // namespace r2rscope
