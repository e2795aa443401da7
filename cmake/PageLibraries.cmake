# The npm packages that pages carry. They are fetched when the command is built, so the library alone needs no Node.js.

set(NODE_MODULES_DIR "" CACHE PATH "A node_modules folder with the dependencies of package.json, for a build without npm")
set(node_modules ${NODE_MODULES_DIR})
set(npm_install "")
if(NOT NODE_MODULES_DIR)
  set(npm_folder ${PROJECT_BINARY_DIR}/npm)
  set(node_modules ${npm_folder}/node_modules)
  foreach(file package.json package-lock.json .npmrc)
    configure_file(${file} ${npm_folder}/${file} COPYONLY)
  endforeach()
  set(npm_install COMMAND npm ci --prefix ${npm_folder} --omit=dev --prefer-offline --loglevel=error)
endif()

# Each comes after those that it needs. d3-array's script holds internmap, and the flame graph uses no scale of time.
set(flame_graph_packages d3-array d3-color d3-dispatch d3-ease d3-format d3-hierarchy d3-interpolate d3-scale
  d3-selection d3-timer d3-transition internmap d3-flame-graph)

set(library_headers "")
set(embed_libraries "")
function(embed_packages name)
  set(header ${PROJECT_BINARY_DIR}/generated/embedded/${name}.h)
  string(JOIN "," packages ${ARGN})
  set(library_headers ${library_headers} ${header} PARENT_SCOPE)
  set(embed_libraries ${embed_libraries} COMMAND ${CMAKE_COMMAND} -Dfolder=${node_modules} -Dpackages=${packages}
    -Dheader=${header} -P ${PROJECT_SOURCE_DIR}/cmake/EmbedPackages.cmake PARENT_SCOPE)
endfunction()
embed_packages(d3_hierarchy_js d3-hierarchy)
embed_packages(d3_flame_graph_js ${flame_graph_packages})

add_custom_command(OUTPUT ${library_headers} ${npm_install} ${embed_libraries}
  DEPENDS package-lock.json cmake/EmbedPackages.cmake
  COMMENT "Embedding the libraries of the pages, which npm of Node.js 26 fetches" VERBATIM)
add_custom_target(r2rscope_d3 DEPENDS ${library_headers})
add_dependencies(r2rscope_report r2rscope_d3)
