# LLVM's disassemblers, linked statically into a module that is loaded on first use. In the command itself their
# tables would add 3 ms of relocation to every start.

option(R2RSCOPE_LLVM "Decode Arm and WebAssembly instructions, and those of x64 that Zydis lacks, with LLVM" ON)

set(llvm_module r2rscope-llvm${CMAKE_SHARED_MODULE_SUFFIX})
target_compile_definitions(r2rscope_arch PRIVATE R2RSCOPE_LLVM_MODULE="${llvm_module}")
target_link_libraries(r2rscope_dependencies INTERFACE ${CMAKE_DL_LIBS})
if(NOT R2RSCOPE_LLVM)
  return()
endif()

find_program(LLVM_CONFIG NAMES llvm-config-22 llvm-config REQUIRED
  DOC "llvm-config of LLVM 22 or later; or set R2RSCOPE_LLVM=OFF")
execute_process(COMMAND ${LLVM_CONFIG} --version
  OUTPUT_VARIABLE llvm_version OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
if(llvm_version VERSION_LESS 22)
  message(FATAL_ERROR "${LLVM_CONFIG} is of LLVM ${llvm_version}, and the instructions of .NET 11 need 22. Set LLVM_CONFIG.")
endif()
execute_process(COMMAND ${LLVM_CONFIG} --includedir
  OUTPUT_VARIABLE llvm_includes OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${LLVM_CONFIG} --link-static --libfiles --system-libs
  aarch64disassembler armdisassembler webassemblydisassembler webassemblydesc x86disassembler x86desc
  OUTPUT_VARIABLE llvm_libraries COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "llvm-[0-9]+" llvm_package ${llvm_includes})
separate_arguments(llvm_libraries UNIX_COMMAND "${llvm_libraries}")

add_library(r2rscope_arch_llvm MODULE src/arch/llvm/llvm_module.cpp)
set_target_properties(r2rscope_arch_llvm PROPERTIES PREFIX "" OUTPUT_NAME r2rscope-llvm CXX_VISIBILITY_PRESET hidden)
target_include_directories(r2rscope_arch_llvm SYSTEM PRIVATE ${llvm_includes})
target_link_libraries(r2rscope_arch_llvm PRIVATE r2rscope_options ${llvm_libraries})
target_link_options(r2rscope_arch_llvm PRIVATE LINKER:--as-needed,--gc-sections,--exclude-libs,ALL)
add_dependencies(r2rscope_library r2rscope_arch_llvm)
add_dependencies(r2rscope_shared r2rscope_arch_llvm)
