#include "sources/capture/claims.h"

namespace r2rscope {

void claim_capture(const CapturedCode& capture, Ledger& ledger) {
  uint32_t owner = 0;
  for (const Method& method : capture.methods().all()) {
    const auto claim = [&](Part part, std::initializer_list<Bytes> fields) {
      for (const Bytes& field : fields) {
        ledger.claim(Claim::own(part, field, owner));
      }
    };
    const CapturedBody& body = capture.body(method);
    claim(Part::code, {body.code});
    claim(Part::constants, {body.data});
    claim(Part::unwind, {body.functions.bytes, body.unwind});
    claim(Part::gc, {body.gc});
    claim(Part::debug, {body.debug, body.mappings.bytes});
    claim(Part::exceptions, {body.clauses.bytes, body.caught_types.bytes});
    claim(Part::inlining, {body.inlines.bytes});
    claim(Part::imports, {body.targets.bytes});
    ++owner;
  }
  for (const CapturedMethod& method : capture.records().methods) {
    for (const Bytes& field : {method.arguments.bytes, method.points.bytes, method.locals.bytes}) {
      ledger.claim(Part::symbols, field);
    }
  }
  for (const std::string_view text : capture.records().texts) {
    ledger.claim(Part::metadata, Bytes({reinterpret_cast<const uint8_t*>(text.data()), text.size()}));
  }
  // The rest of the records that were read is their tags, sizes and numbers.
  ledger.claim(Part::headers, ledger.file().clip(0, capture.records().size));
}

} // namespace r2rscope
