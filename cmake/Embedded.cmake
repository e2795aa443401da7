# Text files that are built into the command, so that a copy of the command alone works.

include(cmake/EmbedText.cmake)

# embed_files(TARGET FILE...): for pages/page.css, TARGET can include <embedded/page_css.h>, which defines the
# std::string_view embedded::page_css. A path is absolute, or starts at the project's root.
function(embed_files target)
  foreach(path IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH path BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    cmake_path(GET path FILENAME name)
    string(MAKE_C_IDENTIFIER ${name} name)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} text)
    embed_text(generated/embedded/${name}.h "${text}")
  endforeach()
  target_include_directories(${target} SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)
endfunction()

embed_files(r2rscope_linux_gdb gdb/r2rscope_gdb.py)
embed_files(r2rscope_output pages/page.css pages/page.js)
file(GLOB page_files CONFIGURE_DEPENDS pages/*.css pages/*.js)
embed_files(r2rscope_report ${page_files})
