#include "analysis/missing/reason.h"

namespace r2rscope {

ReasonText text_of(Reason reason) {
  switch (reason) {
  case Reason::aggressive_optimization:
    return {"aggressive-optimization", "MethodImplOptions.AggressiveOptimization asks for the JIT"};
  case Reason::bypassed: return {"bypassed", "It is marked [BypassReadyToRun]"};
  case Reason::always_throws: return {"always-throws", "It throws before any branch, so it is not worth compiling"};
  case Reason::inlined_or_unused:
    return {"inlined-or-unused", "It is private to a trimmable assembly, and no precompiled code calls it"};
  case Reason::not_awaited:
    return {"not-awaited", "It is an async variant, and no precompiled code of its image awaits it"};
  case Reason::open_generic:
    return {"open-generic", "It is generic, and no instance was called for that could be compiled"};
  case Reason::vector_t: return {"vector-t", "The size of Vector<T> depends on the processor"};
  case Reason::hardware_intrinsics:
    return {"hardware-intrinsics", "It uses instructions or vector types that the compiler could not rely on"};
  case Reason::unstable_layout: return {"unstable-layout", "It passes a type whose layout may change, such as Int128"};
  case Reason::pinvoke: return {"pinvoke", "A native call needs marshalling, for which the runtime makes a stub"};
  case Reason::unsafe_accessor: return {"unsafe-accessor", "The runtime writes the body of an [UnsafeAccessor]"};
  case Reason::varargs: return {"varargs", "It takes or passes a variable argument list"};
  case Reason::tail_call: return {"tail-call", "It makes an explicit tail call"};
  case Reason::static_virtual: return {"static-virtual", "It calls a static virtual method that could not be resolved"};
  case Reason::boxing: return {"boxing", "It boxes or unboxes a struct from outside the version bubble"};
  case Reason::runtime_helper: return {"runtime-helper", "It needs a helper that precompiled code cannot call"};
  case Reason::missing_reference:
    return {"missing-reference", "It uses an assembly that the compiler seems not to have been given"};
  case Reason::partial_image: return {"partial-image", "Only the methods in a profile were compiled"};
  case Reason::unknown: break;
  }
  return {"unknown", "Nothing in its metadata or IL gives a reason; crossgen2 --verbose may"};
}

} // namespace r2rscope
