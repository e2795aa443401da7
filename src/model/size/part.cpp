#include "model/size/part.h"

namespace r2rscope {
namespace {

struct PartText {
  std::string_view name;
  std::string_view description;
};

constexpr std::array<PartText, part_count> part_texts{{
    {"headers", "File headers and directories"},
    {"il", "IL method bodies"},
    {"metadata", "Types, members, names and attributes"},
    {"fields", "Initial values of static fields"},
    {"resources", "Managed and Win32 resources"},
    {"code", "Native code"},
    {"constants", "Constants and jump tables of native code"},
    {"thunks", "Stubs that bind calls"},
    {"unwind", "Unwind records and the table of functions"},
    {"gc", "GC info"},
    {"debug", "Maps of native code to IL offsets and variables"},
    {"exceptions", "Exception clauses and their table"},
    {"imports", "Import cells and their signatures"},
    {"lookup", "Tables of entry points and types"},
    {"inlining", "Tables of what was inlined where"},
    {"profile", "Profile data for the JIT"},
    {"relocations", "Addresses that the loader adjusts"},
    {"symbols", "Debug directory, embedded PDB, symbol table"},
    {"signature", "Code signature and strong name"},
    {"host", "The native host of a bundle"},
    {"compressed", "Compressed members of a bundle"},
    {"other", "Files that are not assemblies"},
    {"padding", "Fill for alignment"},
    {"unattributed", "Bytes that nothing was found to refer to"},
}};

} // namespace

std::string_view part_name(Part part) { return part_texts.at(static_cast<size_t>(part)).name; }

std::string_view part_description(Part part) { return part_texts.at(static_cast<size_t>(part)).description; }

} // namespace r2rscope
