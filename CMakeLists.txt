cmake_minimum_required(VERSION 3.22)
project(r2rscope VERSION 0.2.0 DESCRIPTION "Shows what .NET's compilers made of your code" LANGUAGES CXX)

option(R2RSCOPE_TESTS "Build the unit tests" OFF)
option(R2RSCOPE_UNITY "Compile each layer as one unit" ON)
option(R2RSCOPE_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Where the module that decodes Arm is found, until it is installed.
set(CMAKE_BUILD_RPATH $ORIGIN)
# The older kind of run path also serves a library's own libraries, and a call that a sanitizer passes on.
add_link_options(LINKER:--disable-new-dtags)
# One translation unit for each layer builds in a third of the time.
set(CMAKE_UNITY_BUILD ${R2RSCOPE_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

include(cmake/Dependencies.cmake)

add_library(r2rscope_options INTERFACE)
target_include_directories(r2rscope_options INTERFACE src include)
# GCC 12 takes `value = call()` to overwrite a struct even if the call throws, and drops the store that set it before.
# Diagnostics::attempt is used in just that way.
target_compile_options(r2rscope_options INTERFACE $<$<CXX_COMPILER_ID:GNU>:-fno-tree-dse>)
# In a unity build every source is an included file, which GCC takes for a header.
target_compile_options(r2rscope_options INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
# libstdc++ 12's stable_sort uses a function that it has itself deprecated, which only Clang reports.
target_compile_options(r2rscope_options INTERFACE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
target_compile_options(r2rscope_options INTERFACE
  -Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow -Wno-missing-field-initializers
  -fno-semantic-interposition
  $<$<BOOL:${R2RSCOPE_WARNINGS_AS_ERRORS}>:-Werror>)

file(STRINGS src/layers.txt layers)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/layers.txt)
# Our own programs link all the layers statically. Other programs get the public interface as a shared library.
add_library(r2rscope_library STATIC)
set_target_properties(r2rscope_library PROPERTIES EXCLUDE_FROM_ALL ON)
add_library(r2rscope_shared SHARED)
target_link_libraries(r2rscope_library PRIVATE r2rscope_dependencies)
foreach(line IN LISTS layers)
  separate_arguments(folders UNIX_COMMAND ${line})
  list(GET folders 0 layer)
  string(MAKE_C_IDENTIFIER ${layer} layer)
  list(TRANSFORM folders REPLACE ".+" "src/\\0/*.cpp")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folders})
  list(FILTER sources EXCLUDE REGEX "_(test|module)\\.cpp$")
  add_library(r2rscope_${layer} OBJECT EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(r2rscope_${layer} PRIVATE r2rscope_options r2rscope_dependencies)
  if(NOT layer STREQUAL cli)
    target_sources(r2rscope_library PRIVATE $<TARGET_OBJECTS:r2rscope_${layer}>)
  endif()
  if(NOT layer MATCHES "^(cli|linux|report)")
    target_sources(r2rscope_shared PRIVATE $<TARGET_OBJECTS:r2rscope_${layer}>)
  endif()
endforeach()
# It holds all of Boost.JSON, which an edit of its neighbours need not compile again.
set_source_files_properties(src/base/json.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
include(cmake/Llvm.cmake)
include(cmake/Embedded.cmake)
include(cmake/PageLibraries.cmake)

add_library(r2rscope::r2rscope ALIAS r2rscope_shared)
set_target_properties(r2rscope_shared PROPERTIES OUTPUT_NAME r2rscope EXPORT_NAME r2rscope VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/exports.map)
target_compile_features(r2rscope_shared INTERFACE cxx_std_20)
target_include_directories(r2rscope_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(r2rscope_shared PRIVATE r2rscope_dependencies)
target_link_options(r2rscope_shared PRIVATE LINKER:--as-needed,--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)

target_compile_definitions(r2rscope_cli PRIVATE R2RSCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(r2rscope_cli PRIVATE CLI11::CLI11)
add_executable(r2rscope $<TARGET_OBJECTS:r2rscope_cli>)
target_link_libraries(r2rscope PRIVATE r2rscope_library)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
  add_executable(library_bench EXCLUDE_FROM_ALL bench/library.cpp)
  target_link_libraries(library_bench PRIVATE r2rscope::r2rscope r2rscope_options)
else()
  set_target_properties(r2rscope PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(R2RSCOPE_TESTS)
  find_package(GTest REQUIRED)
  file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS src/*_test.cpp)
  add_executable(unit_tests ${test_sources})
  target_include_directories(unit_tests PRIVATE tests)
  target_compile_definitions(unit_tests PRIVATE R2RSCOPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Tests take longer to optimise than to run.
  target_compile_options(unit_tests PRIVATE -O0)
  target_link_libraries(unit_tests PRIVATE r2rscope_library r2rscope_options GTest::gmock GTest::gtest_main)

  add_executable(check_images tests/check_images.cpp)
  target_link_libraries(check_images PRIVATE r2rscope_library r2rscope_options)

  add_executable(check_fields tests/check_fields.cpp)
  target_link_libraries(check_fields PRIVATE r2rscope_library r2rscope_options)

  add_executable(api_results tests/api_results.cpp)
  target_compile_options(api_results PRIVATE -O0)
  target_link_libraries(api_results PRIVATE r2rscope::r2rscope r2rscope_options r2rscope_dependencies)

  add_subdirectory(examples)

  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cpp)
    add_executable(fuzz EXCLUDE_FROM_ALL ${fuzz_sources})
    target_compile_definitions(fuzz PRIVATE R2RSCOPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    target_link_libraries(fuzz PRIVATE r2rscope_library r2rscope_options r2rscope_dependencies -fsanitize=fuzzer)
  endif()
endif()
