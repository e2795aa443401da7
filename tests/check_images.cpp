// Checks that the tables of real images agree with their code, which they can only do if both are decoded rightly.
// It is a program of its own because it goes through hundreds of millions of instructions, so it must be optimised.
// Arguments: images. Prints each fault, and then how many instructions it saw.

#include "image/image.h"
#include "image/method_reader.h"

#include <algorithm>
#include <iostream>
#include <span>

namespace r2rscope {
namespace {

class ImageCheck {
public:
  explicit ImageCheck(const Image& image)
      : image_(image), reader_(image), code_(image.architecture().make_disassembler(image.addresses(), {})),
        uncached_(image.architecture().make_disassembler(image.addresses(), {.reuse_forms = false})),
        is_owned_(image.functions().size()) {}

  size_t run(Diagnostics& faults) {
    size_t instructions = 0;
    for (const Method& method : image_.methods().all()) {
      if (const MethodBody* body = reader_.read(method, {}, faults)) {
        Diagnostics of_method;
        of_method.attempt([&] { check(*body); });
        faults.absorb(of_method, body->name.view());
        instructions += code_->instructions().size();
      }
    }
    for (size_t index = 0; index < is_owned_.size(); ++index) {
      if (!is_owned_[index]) {
        faults.add(Problem::damaged, concat("runtime function ", index, " has no owner"));
      }
    }
    return instructions;
  }

private:
  void check(const MethodBody& body) {
    std::vector<CodeRange> ranges;
    for (const Function& function : body.functions) {
      ranges.push_back({function.rva, function.code});
      is_owned_[function.index] = true;
    }
    code_->decode(ranges);
    uncached_->decode(ranges);
    if (code_->instructions().size() != uncached_->instructions().size()) {
      fail(Problem::damaged, "reusing forms changes the number of instructions");
    }
    ending_at_.assign(body.size + 1, nullptr);
    uint32_t offset = 0;
    for (size_t index = 0; index < code_->instructions().size(); ++index) {
      const InstructionForm& form = code_->form(code_->instructions()[index]);
      require(form.flow != Flow::undecoded, "an instruction is not decoded", offset);
      require(spelled(*code_, index, cached_text_) == spelled(*uncached_, index, uncached_text_),
              "reusing forms changes an instruction", offset);
      offset += form.size;
      ending_at_.at(offset) = &form;
    }
    for (const Bound& bound : body.debug.bounds) {
      require(is_boundary(bound.native), "a bound is not on an instruction", bound.native);
    }
    for (const Safepoint& point : body.gc.safepoints) {
      require(point.offset > 0 && is_boundary(point.offset) &&
                  (ending_at_[point.offset]->flow == Flow::call || follows_tail_call(body, point.offset)),
              "a safepoint does not follow a call", point.offset);
    }
    for (const GcTransition& transition : body.gc.transitions) {
      require(is_boundary(transition.offset), "a GC transition is not on an instruction", transition.offset);
    }
  }

  static std::string_view spelled(const Disassembler& code, size_t index, Text& text) {
    const Instruction& instruction = code.instructions()[index];
    const InstructionForm& form = code.form(instruction);
    text.clear();
    code.print(text, instruction, [&] { text << '@'; });
    for (const uint64_t field :
         {form.reads, form.writes, uint64_t{raw(instruction.target)}, static_cast<uint64_t>(instruction.use)}) {
      std::memcpy(text.extend(sizeof field), &field, sizeof field);
    }
    return text.view();
  }

  /// The Arm JITs of .NET 7 and 8 record a safepoint after the jump that ends an epilog, though nothing returns there.
  bool follows_tail_call(const MethodBody& body, uint32_t offset) const {
    const InstructionForm& jump = *ending_at_[offset];
    return jump.flow == Flow::jump && !image_.target().features.gc.exact_safepoints &&
           std::ranges::any_of(body.functions.front().unwind.epilogs, [&](const Epilog& epilog) {
             return epilog.start + epilog.size == offset || epilog.start + epilog.size == offset - jump.size;
           });
  }

  bool is_boundary(uint32_t offset) const {
    return offset == 0 || (offset < ending_at_.size() && ending_at_[offset] != nullptr);
  }

  static void require(bool holds, std::string_view fault, uint32_t offset) {
    if (!holds) {
      fail(Problem::damaged, fault, " at ", Hex{offset});
    }
  }

  const Image& image_;
  MethodReader reader_;
  std::unique_ptr<Disassembler> code_;
  std::unique_ptr<Disassembler> uncached_;
  std::vector<bool> is_owned_;
  std::vector<const InstructionForm*> ending_at_;
  Text cached_text_;
  Text uncached_text_;
};

} // namespace
} // namespace r2rscope

int main(int argc, char** argv) { // NOLINT(bugprone-exception-escape): aborting fails the test, as it should.
  using namespace r2rscope;
  size_t instructions = 0;
  for (const char* path : std::span(argv, static_cast<size_t>(argc)).subspan(1)) {
    Diagnostics faults;
    faults.attempt([&] { instructions += ImageCheck(*Image::open(InputFile::open(path), {}, faults)).run(faults); });
    for (const Diagnostic& fault : faults.list()) {
      std::cout << path << ": " << fault.message << '\n';
    }
  }
  std::cout << instructions << '\n';
}
