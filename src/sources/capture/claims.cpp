#include "sources/capture/claims.h"

namespace r2rscope {

void claim_capture(const CapturedCode& capture, Ledger& ledger) {
  // The bodies of tiers that were not chosen have no owner.
  const std::vector<CapturedBody>& bodies = capture.records().bodies;
  std::vector<uint32_t> owners(bodies.size(), Claim::no_owner);
  for (uint32_t owner = 0; const Method& method : capture.methods().all()) {
    owners[static_cast<size_t>(&capture.body(method) - bodies.data())] = owner++;
  }
  for (size_t index = 0; index < bodies.size(); ++index) {
    const auto claim = [&](Part part, std::initializer_list<Bytes> fields) {
      for (const Bytes& field : fields) {
        ledger.claim(Claim::own(part, field, owners[index]));
      }
    };
    const CapturedBody& body = bodies[index];
    claim(Part::code, {body.code});
    claim(Part::constants, {body.data});
    claim(Part::unwind, {body.functions.bytes, body.unwind});
    claim(Part::gc, {body.gc});
    claim(Part::debug, {body.debug, body.mappings.bytes});
    claim(Part::exceptions, {body.clauses.bytes, body.caught_types.bytes});
    claim(Part::inlining, {body.inlines.bytes});
    claim(Part::imports, {body.targets.bytes, body.referents.bytes});
  }
  for (const CapturedMethod& method : capture.records().methods) {
    for (const Bytes& field : {method.arguments.bytes, method.points.bytes, method.locals.bytes, method.instance}) {
      ledger.claim(Part::symbols, field);
    }
  }
  for (const std::string_view text : capture.records().texts) {
    ledger.claim(Part::metadata, Bytes({reinterpret_cast<const uint8_t*>(text.data()), text.size()}));
  }
  ledger.claim(Part::profile, capture.records().mibc.deflated);
  // The rest of the records that were read is their tags, sizes and numbers.
  ledger.claim(Part::headers, ledger.file().clip(0, capture.records().size));
}

} // namespace r2rscope
