#pragma once

// What people paste has more in it than a name, and some tools call a method what its metadata does not.

#include <string>
#include <string_view>
#include <vector>

namespace r2rscope {

/// Escaped, with one space for each run of them, and none at either end.
std::string tidied_pattern(std::string_view typed);

/// A tidied line, without what a listing, a stack trace, a map or a debugger puts around the name.
std::string name_in_line(std::string line);

/// What else the name may mean, the likeliest first: `get_Count` for `Count.get`, `Bag..ctor()` for `Bag()`.
std::vector<std::string> other_readings(const std::string& name);

} // namespace r2rscope
