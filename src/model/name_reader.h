#pragma once

// Finds the parts of a name that something else wrote: a person, the runtime, another tool, or an earlier release into
// a capture. One grammar covers all their notations, and any text gives some name.
//
//     int Demo.Pair<K, V>.Find(ref int[] found)                          C#, and ours
//     Demo.Pair`2[int,System.__Canon]:Find(byref):int:this               the JIT
//     instance int32 [Demo] Demo.Pair`2[...]::Find(int32[]&)             IL and perf maps
//     Demo.Pair`2[[System.Int32, System.Private.CoreLib],...].Find(Int32[] ByRef)    SOS
//     Demo.Pair`2.Find(System.Int32[]@)~System.Int32                     documentation ids

#include "model/name.h"

#include <string_view>

namespace r2rscope {

/// Replaces `name`. Its text is the given one, escaped. Unless a colon comes before the member, that is
/// taken to have no dot but that of `.ctor`.
void parse_name(std::string_view text, Name& name);

/// Adds the steps of the member's name that the text ends with. A compiler names an explicit implementation after its
/// interface, generic arguments and all. Returns the index of the last step.
size_t read_member_steps(Name& name);

} // namespace r2rscope
