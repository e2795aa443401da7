#pragma once

// Bounds on what a small input can make us do. Each is far above real use; docs/limits.md lists them for users.

#include <cstddef>
#include <cstdint>

namespace r2rscope::limits {

/// Entries in a ReadyToRun section table.
constexpr size_t sections = 1000;
/// Import sections. Compilers write about seven.
constexpr size_t import_sections = 64;
/// Nesting of types in a signature, and of types in other types.
constexpr unsigned signature_depth = 128;
/// Types in one list or tree of a signature, which any number of import cells and methods can share.
constexpr size_t signature_types = size_t{1} << 14;
/// Bytes in one printed name. Substituting generic arguments can grow a name exponentially.
constexpr size_t name_length = size_t{1} << 16;
/// Bytes in all the names of an image that are longer than `long_name`, counted each time that one is printed. Any
/// number of methods and import cells can share what makes a name long.
constexpr size_t long_names = size_t{1} << 26;
constexpr size_t long_name = size_t{1} << 12;
/// Parts of one dotted name that are compared by their generic arguments.
constexpr size_t generic_steps = 16;
/// Bytes in the names of one method's variables, caught types and callees.
constexpr size_t method_texts = size_t{1} << 26;
/// Bytes of code and names, and entries of tables, that one pass decodes: so many, and so many more for each byte of
/// the file. Any number of methods can share one body or table.
constexpr size_t pass_work = size_t{1} << 25;
constexpr size_t pass_work_per_byte = 16;
/// Bytes in what one thread of `verify` has found in an image.
constexpr size_t findings_size = size_t{1} << 25;
/// Bytes in the path of a source file in a PDB, which is stored as parts that can repeat.
constexpr size_t path_length = size_t{1} << 15;
/// Bytes in a source file.
constexpr size_t source_size = size_t{1} << 26;
/// Lines shown of one statement, and bytes of one line.
constexpr unsigned statement_lines = 8;
constexpr size_t source_line_length = 400;
/// Bytes in one line of a list of addresses.
constexpr size_t input_line = size_t{1} << 20;
/// Characters shown of a string literal.
constexpr size_t literal_length = 4096;
/// Live slots summed over a method's safepoints, which can all share one stored vector.
constexpr size_t gc_liveness_entries = size_t{1} << 24;
/// Bytes of text in the listing of one method.
constexpr size_t listing_size = size_t{1} << 28;
/// Instructions in the IL listing of an export. Any number of methods can share one body.
constexpr size_t il_listing_lines = size_t{1} << 27;
/// Bytes in one compressed item, once it is unpacked.
constexpr size_t inflated_size = size_t{1} << 30;
/// Bytes in all the members of a bundle or an archive, once they are unpacked.
constexpr size_t bundle_contents = size_t{1} << 32;
/// Bytes of names and signatures that are copied from MIBC profiles. Any number of methods can share one.
constexpr size_t mibc_references = size_t{1} << 28;
/// Methods in a chain of uses that is shown.
constexpr size_t use_chain = 1000;
/// Steps in weighing what each method and type of an image retains. A chain of n methods takes n squared.
constexpr size_t retention_steps = size_t{1} << 30;
/// Records in a capture.
constexpr size_t capture_records = size_t{1} << 23;
/// Bytes in the cache of the assemblies that captures were made from.
constexpr size_t assembly_cache_size = size_t{1} << 29;
/// Of a process or a dump: bytes of the runtime's library that are searched for its description of itself, the
/// candidates that are tried, and bytes in that description.
constexpr size_t runtime_size = size_t{1} << 28;
constexpr unsigned contract_descriptors = 16;
constexpr size_t contract_text = size_t{1} << 20;
/// Bytes in all its heaps of code, its assemblies, the types of one of them, and the bodies of one method.
constexpr uint64_t code_heaps = uint64_t{1} << 32;
constexpr size_t loaded_modules = size_t{1} << 20;
constexpr size_t loaded_types = size_t{1} << 22;
constexpr size_t code_versions = size_t{1} << 12;
/// Bytes that one walk reads of its memory, and 64 for each read. Any number of its structures can share one.
constexpr uint64_t memory_work = uint64_t{1} << 33;
/// Nesting of inlinees. The JIT stops at 20.
constexpr unsigned inline_depth = 128;
/// Sequence points and locals summed over a method's inlinees, which can all be one method.
constexpr size_t inlined_source_entries = size_t{1} << 22;
/// Frames in one stack of a profile, and distinct frames in all of them once inlinees are counted.
constexpr size_t stack_depth = 2048;
constexpr size_t profile_calls = size_t{1} << 25;
/// Threads that a profile tells apart. Later ones count by their names.
constexpr size_t profile_threads = 1000;

/// Types that one thread keeps while it follows values, and the fields of one. Past these, less is named.
constexpr size_t followed_types = size_t{1} << 20;
constexpr size_t type_fields = size_t{1} << 12;
/// Base classes of a class, and structs within structs.
constexpr unsigned type_nesting = 64;
/// Types of one assembly that share a name, and pairs of base classes that are compared to find a common one.
constexpr size_t namesake_types = 1024;
constexpr size_t base_class_pairs = 256;
/// Instructions of a method whose values are followed, and how often each may be visited on average.
constexpr size_t followed_instructions = size_t{1} << 16;
constexpr size_t flow_work = 64;
/// Stack slots whose values are known at one time.
constexpr size_t followed_slots = 24;

/// Methods in one drawing of flow graphs.
constexpr size_t graphs = 64;
/// Nesting of exception regions in a flow graph.
constexpr size_t region_depth = 1000;
/// Methods whose IL is searched for one method's calls, where no table says what was inlined.
constexpr size_t inlinee_search = 4096;
/// Bytes that describe the events of a perf recording.
constexpr size_t perf_attributes = size_t{1} << 26;
/// Companions for one process's JIT code in a perf recording. Each serves 2 GiB of addresses.
constexpr size_t jit_companions = 16;
/// Diagnostics kept for one run; the rest are counted.
constexpr size_t diagnostics = 1000;
/// Bytes read from a pipe. PE offsets have 32 bits.
constexpr size_t streamed_input = size_t{1} << 32;

} // namespace r2rscope::limits
