#include "analysis/diff/plain_code.h"

#include "analysis/diff/hash.h"

#include <algorithm>

namespace r2rscope {

bool PlainCodeDigester::add_regions(const MethodBody& body) {
  for (const Function& function : body.functions) {
    if (function.rva != body.rva + function.offset) {
      return false;
    }
    offsets_.push_back(function.offset);
  }
  for (size_t index = 0; index < body.clauses.size(); ++index) {
    const ExceptionClause& clause = body.clauses[index];
    offsets_.insert(offsets_.end(), {clause.try_start, clause.try_end, clause.handler_start, clause.handler_end,
                                     clause.has(ExceptionClause::filter) ? clause.type_or_filter : 0});
    body.ordinals.print_without(contents_ << clause.kind(), body.texts, body.caught_types[index]);
  }
  return true;
}

inline bool PlainCodeDigester::add_target(Lister& lister, ComparableNames& names, const Instruction& instruction,
                                          CodeDigest& digest, Diagnostics& diagnostics) {
  const InstructionForm& form = lister.code().form(instruction);
  if (const uint32_t offset = instruction.target - lister.body().rva;
      offset < lister.body().size && (offset > 0 || form.flow != Flow::call)) {
    offsets_.push_back(offset);
    digest.hash = hash_next(digest.hash, 0);
    return true;
  }
  const ComparableName& name = names.of(instruction.target, [&](NameDetail detail) {
    return lister.references().describe(instruction.target, instruction.use != TargetUse::memory, detail, diagnostics);
  });
  if (name.wording == 0) {
    const Bytes constant = addresses_.find(instruction.target).clip(0, form.data_size);
    digest.hash = hash_text(constant.chars(), digest.hash);
    return instruction.use == TargetUse::memory && !constant.empty();
  }
  digest.hash = hash_next(digest.hash, name.wording);
  if (name.lambda != 0) {
    digest.lambdas.push_back(name.lambda);
  }
  return !name.has_moving_number();
}

bool PlainCodeDigester::digest(Lister& lister, ComparableNames& names, CodeDigest& digest, Diagnostics& diagnostics) {
  const MethodBody& body = lister.body();
  const Disassembler& code = lister.code();
  contents_.clear();
  offsets_.clear();
  paddings_.clear();
  digest.hash = 0;
  digest.lambdas.clear();
  digest.is_checked = true;
  const std::string_view bytes = addresses_.find(body.rva).clip(0, body.size).chars();
  if (bytes.size() < body.size || !code.jump_tables().empty() || !add_regions(body)) {
    return false;
  }
  uint32_t copied = 0;
  for (const Instruction& instruction : code.instructions()) {
    const InstructionForm& form = code.form(instruction);
    if (form.is_padding || form.holds_address()) {
      const uint32_t offset = instruction.rva - body.rva;
      contents_ << bytes.substr(copied, offset - copied);
      copied = offset + form.size;
      if (form.is_padding) {
        paddings_.push_back({copied, form.size + (paddings_.empty() ? 0 : paddings_.back().total)});
      } else {
        code.print(contents_ << static_cast<char>(form.size), instruction, [] {});
      }
    }
    if (form.flow >= Flow::undecoded ||
        (instruction.use != TargetUse::none && !add_target(lister, names, instruction, digest, diagnostics))) {
      return false;
    }
  }
  digest.hash = hash_text((contents_ << bytes.substr(copied)).view(), hash_next(digest.hash, hash_offsets()));
  digest.instructions = static_cast<uint32_t>(code.instructions().size() - paddings_.size());
  return true;
}

uint64_t PlainCodeDigester::hash_offsets() const {
  uint64_t hash = 0;
  for (const uint32_t offset : offsets_) {
    const auto later = std::ranges::upper_bound(paddings_, offset, {}, &Padding::end);
    hash = hash_next(hash, offset - (later == paddings_.begin() ? 0 : (later - 1)->total));
  }
  return hash;
}

} // namespace r2rscope
