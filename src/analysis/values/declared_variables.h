#pragma once

// The types of a method's arguments and locals, and where its debug info says they are.

#include "analysis/values/value.h"
#include "model/method_body.h"
#include "types/type_loader.h"

#include <span>
#include <vector>

namespace r2rscope {

/// Not shared between threads.
class DeclaredVariables {
public:
  /// From `start` up to `end`, a register holds a variable or one word of it.
  struct InRegister {
    uint32_t start = 0;
    uint32_t end = 0;
    /// Into the debug info's variables.
    uint32_t variable = 0;
    Register reg = Register::none;
    uint8_t word = 0;
    /// That of a struct is a byref to it, of which the register holds what `word` says.
    bool is_struct = false;
    Value value;
  };

  /// The JIT gives no two variables one place in the frame, so this holds throughout the method.
  struct InFrame {
    Register base = Register::none;
    int32_t offset = 0;
    uint32_t size = 0;
    /// The address of the place.
    Value address;
  };

  DeclaredVariables(const CodeSource& source, TypeLoader& types) : source_(source), types_(types) {}

  void read(const MethodBody& body);

  GenericContext context() const { return {owner_->arguments, method_arguments_}; }
  std::span<const InRegister> in_registers() const { return in_registers_; }
  /// The one that holds the offset, or null.
  const InFrame* in_frame(Register base, int32_t offset) const;
  /// By the number that debug info has. Null if that is no argument or local.
  const Type* type_of(int32_t number) const {
    return static_cast<size_t>(number) < declared_.size() ? declared_[static_cast<size_t>(number)] : nullptr;
  }

private:
  void read_types(const MethodBody& body);
  void place(const Variable& variable, uint32_t index, const Type& type);

  const CodeSource& source_;
  TypeLoader& types_;
  TypeStore store_;
  const Type* owner_ = nullptr;
  std::vector<const Type*> method_arguments_;
  /// Arguments, and then locals.
  std::vector<const Type*> declared_;
  std::vector<InRegister> in_registers_;
  /// By base and offset.
  std::vector<InFrame> in_frame_;
};

} // namespace r2rscope
