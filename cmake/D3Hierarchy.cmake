# d3-hierarchy lays out the treemap. It is fetched when the command is built, so the library alone needs no Node.js.

set(D3_HIERARCHY_DIR "" CACHE PATH "An unpacked copy of the npm package d3-hierarchy, for a build without npm")
set(d3_folder ${D3_HIERARCHY_DIR})
set(d3_install "")
if(NOT D3_HIERARCHY_DIR)
  set(npm_folder ${PROJECT_BINARY_DIR}/npm)
  set(d3_folder ${npm_folder}/node_modules/d3-hierarchy)
  foreach(file package.json package-lock.json .npmrc)
    configure_file(${file} ${npm_folder}/${file} COPYONLY)
  endforeach()
  set(d3_install COMMAND npm ci --prefix ${npm_folder} --omit=dev --prefer-offline --loglevel=error)
endif()

set(d3_header ${PROJECT_BINARY_DIR}/generated/embedded/d3_hierarchy_js.h)
add_custom_command(OUTPUT ${d3_header} ${d3_install}
  COMMAND ${CMAKE_COMMAND} -Dfolder=${d3_folder} -Dheader=${d3_header} -P ${PROJECT_SOURCE_DIR}/cmake/EmbedD3.cmake
  DEPENDS package-lock.json cmake/EmbedD3.cmake COMMENT "Embedding d3-hierarchy, which npm of Node.js 26 fetches" VERBATIM)
add_custom_target(r2rscope_d3 DEPENDS ${d3_header})
add_dependencies(r2rscope_report r2rscope_d3)
embed_files(r2rscope_report pages/treemap.css pages/treemap.js)
