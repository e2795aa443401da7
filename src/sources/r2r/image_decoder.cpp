#include "sources/r2r/image_decoder.h"

#include "base/escape.h"
#include "formats/r2r/codec/native_format.h"
#include "sources/r2r/wasm_functions.h"

namespace r2rscope {
namespace {

class ImageDecoder final : public BodyDecoder {
public:
  explicit ImageDecoder(const R2rImage& image) : image_(image), names_(image.modules()) {}

  void read_name(Name& name, const Method& method, MethodStyle style, NameDetail detail, MemberReference& instance,
                 TypeStore& types) override {
    if (method.is_resumption_stub) {
      name.append_variant("[resume]");
    }
    instance = image_.instance_of(method, types);
    names_.method(name, instance, types, style, detail);
  }

  void read_definition(Name& name, const Method& method) override {
    names_.method(name, {.module = method.module, .token = method.token}, {}, MethodStyle::declaration,
                  NameDetail::whole);
  }

  /// Methods are mostly read in order, and waiting for the scattered bytes of each would take a tenth of the time.
  void start(const MethodBody& body) override {
    const Method& method = body.method;
    const std::span<const Method> following = image_.methods().after(method);
    if (following.size() < 2) {
      return;
    }
    try {
      __builtin_prefetch(image_.addresses().find(following[1].signature).data());
      __builtin_prefetch(image_.addresses().find(image_.functions()[following[0].function].unwind).data());
      if (following[0].module == method.module) {
        if (const Assembly* assembly = image_.modules().find(method.module)) {
          assembly->prefetch_method(following[0].token);
        }
      }
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): reading that method will report it.
    }
  }

  Bytes unwind_record(const MethodBody& body) const override {
    return image_.addresses().at(body.functions.back().unwind_rva, "unwind info");
  }

  Bytes gc_blob(const MethodBody& body) const override {
    const Function& first = body.functions.front();
    return image_.addresses().at(first.unwind_rva + first.unwind.size, "GC info");
  }

  std::optional<Bytes> debug_blob(const MethodBody& body) const override {
    const Bytes section = image_.header().section(SectionId::debug_info);
    const std::optional<ByteReader> element =
        section.empty() ? std::nullopt : NativeArray(section).find(body.method.function);
    return element ? std::optional(find_debug_blob(*element)) : std::nullopt;
  }

  Bytes exception_clauses(const MethodBody& body) const override {
    // Unlike the function table, this one leaves out Arm32's Thumb bit.
    const RvaRange range = find_exception_clauses(image_.header().section(SectionId::exception_info),
                                                  image_.functions().stored_start(body.method.function));
    const Bytes stored = image_.addresses().at(range, "exception clauses");
    if (!image_.architecture().traits().has_virtual_addresses) {
      return stored;
    }
    placed_clauses_ = place_wasm_clauses(stored, body, image_.functions());
    return Bytes(
        {reinterpret_cast<const uint8_t*>(placed_clauses_.data()), placed_clauses_.size() * sizeof(ExceptionClause)},
        "exception clauses", stored.file_offset());
  }

  void print_caught_type(MethodBody& body, const ExceptionClause& clause, Diagnostics& diagnostics) override {
    if (clause.has(ExceptionClause::catches_system_exception)) {
      body.texts << "System.Exception";
    } else if (clause.is_typed_catch()) {
      Name type;
      diagnostics.attempt(
          [&] { names_.type(type, body.module, Token{clause.type_or_filter}, body.token, NameDetail::numbered); });
      body.keep_name(type);
    }
  }

  void read_source(MethodBody& body) const override { image_.originals().read_source(body.method, body.source); }

  bool read_argument_names(MethodBody& body) const override {
    const Assembly* assembly = image_.modules().find(body.module);
    if (assembly == nullptr) {
      return false;
    }
    const MethodSignature signature = read_signature_header(assembly->member_signature(body.token));
    std::vector<TextSpan>& names = body.argument_names;
    if (signature.has_this) {
      names.push_back(body.keep("this"));
    }
    for (uint32_t index = 0; index < signature.parameters.count; ++index) {
      const std::string_view name = assembly->parameter(body.token, index).name;
      names.push_back(name.empty() ? body.keep("arg", names.size()) : body.keep(Escaped{name}));
    }
    return true;
  }

  void place_debug_info(MethodBody& body) override {
    if (image_.architecture().traits().has_virtual_addresses) {
      if (code_ == nullptr) {
        code_ = image_.architecture().instructions().make_disassembler(image_.addresses(), {});
      }
      place_wasm_bounds(body, *code_);
    }
  }

  void read_fixups(MethodBody& body) const override {
    if (body.method.fixups != Rva{}) {
      decode_fixup_list(image_.addresses().at(body.method.fixups, "fixup list"), body.fixups);
      for (const CellIndex cell : body.fixups) {
        image_.imports().require(cell);
      }
    }
  }

private:
  const R2rImage& image_;
  NamePrinter names_;
  /// These two are for WebAssembly.
  std::unique_ptr<Disassembler> code_;
  mutable std::vector<ExceptionClause> placed_clauses_;
};

} // namespace

std::unique_ptr<BodyDecoder> make_image_decoder(const R2rImage& image) { return std::make_unique<ImageDecoder>(image); }

} // namespace r2rscope
