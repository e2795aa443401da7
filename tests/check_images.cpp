// Checks that reusing the forms of instructions changes nothing in the disassembly of real images.
// It is a program of its own because it goes through hundreds of millions of instructions, so it must be optimised.
// Arguments: images. Prints each fault, and then how many instructions it saw.

#include "model/method_reader.h"
#include "sources/input/input.h"
#include "sources/r2r/image.h"

#include <iostream>
#include <span>

namespace r2rscope {
namespace {

class ImageCheck {
public:
  explicit ImageCheck(const CodeSource& image)
      : image_(image), reader_(image),
        code_(image.architecture().instructions().make_disassembler(image.addresses(), {})),
        uncached_(image.architecture().instructions().make_disassembler(image.addresses(), {.reuse_forms = false})) {}

  size_t run(Diagnostics& faults) {
    size_t instructions = 0;
    for (const Method& method : image_.methods().all()) {
      if (const MethodBody* body = reader_.read(method, {.debug = false, .gc = false, .fixups = false}, faults)) {
        Diagnostics of_method;
        of_method.attempt([&] { check(*body); });
        faults.absorb(of_method, body->name.view());
        instructions += code_->instructions().size();
      }
    }
    return instructions;
  }

private:
  void check(const MethodBody& body) {
    std::vector<CodeRange> ranges;
    ranges.reserve(body.functions.size());

    for (const Function& function : body.functions) {
      ranges.push_back({function.rva, function.code});
    }
    code_->decode(ranges);
    uncached_->decode(ranges);
    if (code_->instructions().size() != uncached_->instructions().size()) {
      fail(Problem::damaged, "reusing forms changes the number of instructions");
    }
    for (size_t index = 0; index < code_->instructions().size(); ++index) {
      if (spelled(*code_, index, cached_text_) != spelled(*uncached_, index, uncached_text_)) {
        fail(Problem::damaged, "reusing forms changes the instruction at ", code_->instructions()[index].rva);
      }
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

  const CodeSource& image_;
  MethodReader reader_;
  std::unique_ptr<Disassembler> code_;
  std::unique_ptr<Disassembler> uncached_;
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
    faults.attempt([&] { instructions += ImageCheck(*open_source(InputFile::open(path), {}, faults)).run(faults); });
    for (const Diagnostic& fault : faults.list()) {
      std::cout << path << ": " << fault.message << '\n';
    }
  }
  std::cout << instructions << '\n';
}
