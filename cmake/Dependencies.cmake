# The libraries that r2rscope is built on, as the target r2rscope_dependencies. scripts/install-packages installs them.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(CLI11 REQUIRED)
find_package(zydis REQUIRED NAMES zydis Zydis)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(MD REQUIRED IMPORTED_TARGET libmd)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
find_path(BOOST_JSON_INCLUDE_DIR boost/json/src.hpp REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)
find_path(UTF8CPP_INCLUDE_DIR utf8/core.h PATH_SUFFIXES utf8cpp REQUIRED)
# Linked statically, so that a run that opens no archive loads nothing more.
find_path(MINIZIP_INCLUDE_DIR minizip/unzip.h REQUIRED)
find_library(MINIZIP_LIBRARY NAMES libminizip.a minizip REQUIRED)
find_library(MINIZIP_ZLIB_LIBRARY NAMES libz.a z REQUIRED)
# Zydis hands its formatter hooks Zycore's strings.
find_library(ZYCORE_LIBRARY Zycore REQUIRED)

add_library(r2rscope_dependencies INTERFACE)
target_include_directories(r2rscope_dependencies SYSTEM INTERFACE ${BOOST_JSON_INCLUDE_DIR} ${UTF8CPP_INCLUDE_DIR}
  ${PROTOZERO_INCLUDE_DIR} ${MINIZIP_INCLUDE_DIR})
target_link_libraries(r2rscope_dependencies INTERFACE Threads::Threads Zydis::Zydis ${ZYCORE_LIBRARY} PkgConfig::RE2
  PkgConfig::DEFLATE PkgConfig::ZSTD PkgConfig::MD PkgConfig::XXHASH ${MINIZIP_LIBRARY} ${MINIZIP_ZLIB_LIBRARY})
