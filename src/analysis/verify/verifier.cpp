#include "analysis/verify/verifier.h"

#include "analysis/verify/code_checks.h"
#include "analysis/verify/frame_checks.h"
#include "analysis/verify/il_checks.h"
#include "analysis/verify/structure_checks.h"
#include "base/ordered_map.h"
#include "formats/r2r/codec/round_trip.h"
#include "model/method_reader.h"
#include "os/processors.h"

#include <algorithm>
#include <utility>

namespace r2rscope {
namespace {

/// What one thread makes of one piece of the work.
struct VerifiedPiece {
  Findings findings;
  VerifyCounts counts;
  std::vector<uint32_t> functions;
};

class MethodVerifier {
public:
  MethodVerifier(const CodeSource& image, const IlUses& il, const IlChecks::CellUses& cells, bool round_trip)
      : image_(image), reader_(image), code_(image), il_checks_(image, il, cells), round_trip_(round_trip) {}

  /// `owners` share one body.
  void verify(std::span<const Method> owners, VerifiedPiece& piece) {
    Findings& findings = piece.findings;
    piece.counts.methods += owners.size();
    const MethodBody* body = reader_.read(owners.front(), {.name_detail = NameDetail::none}, problems_);
    findings.set_method(body != nullptr ? body->name.view() : "");
    findings.absorb(Check::table_damaged, body != nullptr ? body->rva : Rva{}, problems_);
    if (body == nullptr) {
      return;
    }
    for (const Function& function : body->functions) {
      piece.functions.push_back(function.index);
    }
    if (round_trip_) {
      encode_again(*body, piece);
    }
    findings.attempt(Check::table_damaged, body->rva, [&] {
      code_.decode(*body);
      check_code(code_, image_.target(), findings);
      // On-stack replacement continues a frame that another body built.
      if (body->tier_kind != TierKind::on_stack_replacement && !image_.architecture().traits().has_virtual_addresses) {
        check_frame(code_, image_.target(), arguments_of(owners.front()), findings);
      }
      il_checks_.collect(code_, findings);
      for (const Method& owner : owners) {
        if (&owner != owners.data()) {
          name_.clear();
          findings.attempt(Check::signature_unresolved, body->rva,
                           [&] { reader_.print_name(name_, owner, MethodStyle::declaration); });
          findings.set_method(name_.view());
        }
        findings.attempt(Check::il_invalid, body->rva,
                         [&] { piece.counts.methods_with_il += il_checks_.check(owner, code_, findings) ? 1U : 0U; });
      }
    });
  }

private:
  std::optional<ArgumentShape> arguments_of(const Method& method) {
    const Assembly* assembly = image_.modules().find(method.module);
    if (assembly == nullptr || method.is_resumption_stub || method.token == Token{}) {
      return std::nullopt;
    }
    types_.clear();
    const MethodSignature signature =
        read_method_signature(assembly->member_signature(method.token), method.module, types_);
    ArgumentShape shape{signature.parameters.count + (signature.has_this ? 1 : 0), !signature.is_vararg};
    for (TypeList rest = types_[signature.parameters]; !rest.empty(); rest = rest.rest()) {
      const Element element = rest.front().element;
      shape.are_small = shape.are_small && (element <= Element::by_ref || element == Element::class_type ||
                                            element == Element::object || element == Element::vector);
    }
    return shape;
  }

  void encode_again(const MethodBody& body, VerifiedPiece& piece) const {
    const Target& target = image_.target();
    const auto count = [&](BlobKind kind, std::string_view name, Bytes stored, const auto& trip) {
      if (stored.empty()) {
        return;
      }
      RoundTripCounts& counts = piece.counts.round_trips.at(static_cast<size_t>(kind));
      ++counts.blobs;
      piece.findings.attempt(Check::round_trip, body.rva, [&] {
        const RoundTrip result = trip(stored);
        if (result == RoundTrip::different) {
          fail(Problem::damaged, "the ", name, " has other values once it is encoded again");
        }
        ++counts.same_value;
        counts.same_bytes += result == RoundTrip::same_bytes ? 1 : 0;
      });
    };
    count(BlobKind::debug, "debug info", body.debug_bytes, [&](Bytes stored) {
      const int32_t unit = image_.architecture().traits().debug_stack_offset_unit;
      return round_trip(
          stored,
          [&](Bytes blob) {
            DebugInfo info;
            decode_debug_info(blob, target.features.debug, unit, info);
            return info;
          },
          [&](const DebugInfo& info) { return encode_debug_info(info, target.features.debug, unit); });
    });
    for (const Function& function : body.functions) {
      count(BlobKind::unwind, "unwind info", function.unwind_bytes,
            [&](Bytes stored) { return image_.architecture().unwinding().round_trip_unwind(stored, target); });
    }
    count(BlobKind::gc, "GC info", body.gc_bytes,
          [&](Bytes stored) { return image_.architecture().gc().round_trip_gc(stored, target); });
  }

  const CodeSource& image_;
  MethodReader reader_;
  MethodCode code_;
  IlChecks il_checks_;
  bool round_trip_;
  Diagnostics problems_;
  TypeStore types_;
  Text name_;
};

class ImageVerifier {
public:
  ImageVerifier(const CodeSource& image, const VerifyOptions& options)
      : image_(image), options_(options), is_owned_(image.functions().size()) {}

  Verification run() {
    Findings findings;
    check_tables(image_, findings);
    Diagnostics problems;
    const IlUses il(image_, problems);
    findings.absorb(Check::table_damaged, {}, problems);
    findings.move_to(result_.findings);
    if (const R2rImage* image = as_image(image_)) {
      resolve_cells(*image);
    }
    verify_methods(il);
    check_owners(image_, is_owned_, findings);
    findings.move_to(result_.findings);
    return std::move(result_);
  }

private:
  static constexpr size_t piece_size = 256;

  /// For each index below `count`, calls `(index, piece)` on what `make_visitor` gave that thread.
  template <class MakeVisitor> void in_parallel(size_t count, const MakeVisitor& make_visitor) {
    const auto make_worker = [&] {
      return [&, visit = make_visitor()](size_t number, VerifiedPiece& piece) {
        for (size_t index = number * piece_size; index < std::min(count, (number + 1) * piece_size); ++index) {
          visit(index, piece);
        }
      };
    };
    const Schedule schedule((count + piece_size - 1) / piece_size, thread_count(options_.jobs));
    ordered_map<VerifiedPiece>(schedule, make_worker, [&](size_t /*number*/, VerifiedPiece& piece) {
      piece.findings.move_to(result_.findings);
      result_.counts += std::exchange(piece.counts, {});
      for (const uint32_t function : std::exchange(piece.functions, {})) {
        is_owned_[function] = true;
      }
    });
  }

  void resolve_cells(const R2rImage& image) {
    const Imports& imports = image.imports();
    for (uint32_t section = 0; section < imports.sections().size(); ++section) {
      std::vector<Use>& uses = cells_.emplace_back(imports.sections()[section].cell_count);
      in_parallel(uses.size(), stateless([&](size_t index, VerifiedPiece& piece) {
                    const CellIndex cell{section, static_cast<uint32_t>(index)};
                    Diagnostics problems;
                    imports.name(cell, problems);
                    if (problems.empty()) {
                      problems.attempt([&] { uses[index] = IlChecks::use_of_cell(image, cell); });
                    }
                    piece.findings.absorb(Check::signature_unresolved, imports.address(cell), problems);
                  }));
    }
  }

  void verify_methods(const IlUses& il) {
    const std::span<const Method> methods = image_.methods().all();
    in_parallel(methods.size(), [&] {
      return [&, verifier = std::make_unique<MethodVerifier>(image_, il, cells_, options_.round_trip)](
                 size_t index, VerifiedPiece& piece) {
        if (index == 0 || methods[index].function != methods[index - 1].function) {
          verifier->verify(image_.methods().owners_of(methods[index].function), piece);
        }
      };
    });
  }

  const CodeSource& image_;
  const VerifyOptions& options_;
  IlChecks::CellUses cells_;
  std::vector<bool> is_owned_;
  Verification result_;
};

} // namespace

VerifyCounts& VerifyCounts::operator+=(const VerifyCounts& other) {
  methods += other.methods;
  methods_with_il += other.methods_with_il;
  for (size_t kind = 0; kind < round_trips.size(); ++kind) {
    round_trips.at(kind).blobs += other.round_trips.at(kind).blobs;
    round_trips.at(kind).same_value += other.round_trips.at(kind).same_value;
    round_trips.at(kind).same_bytes += other.round_trips.at(kind).same_bytes;
  }
  return *this;
}

Verification verify(const CodeSource& image, const VerifyOptions& options) {
  return ImageVerifier(image, options).run();
}

} // namespace r2rscope
