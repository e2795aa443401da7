#pragma once

// Keys that several reports use.

#include "base/property.h"

namespace r2rscope::key {

inline constexpr Key name{"name", "Name"};
/// A name that text shows without a label.
inline constexpr Key title{"name", ""};
inline constexpr Key token{"token", "Token"};
inline constexpr Key rva{"rva", "RVA", Style::address};
inline constexpr Key size{"size", "Size"};
inline constexpr Key index{"index", "Index"};
inline constexpr Key kind{"kind", "Kind"};
inline constexpr Key flags{"flags", "Flags"};
inline constexpr Key method{"method", "Method"};
inline constexpr Key type{"type", "Type"};
inline constexpr Key assembly{"assembly", "Assembly"};
inline constexpr Key tier{"tier", "Tier"};
inline constexpr Key member{"member", "Member"};
inline constexpr Key methods{"methods", ""};
inline constexpr Key entries{"entries", ""};
inline constexpr Key signature{"signature", "Signature"};
inline constexpr Key raw{"raw", "Raw"};

} // namespace r2rscope::key
