# embed_text(HEADER TEXT): FOLDER/NAME.h defines the std::string_view embedded::NAME.
function(embed_text header text)
  cmake_path(GET header STEM name)
  file(CONFIGURE OUTPUT ${header} @ONLY CONTENT [[
#pragma once
#include <string_view>
namespace r2rscope::embedded {
inline constexpr std::string_view @name@ = R"embedded(@text@)embedded";
}
]])
endfunction()
