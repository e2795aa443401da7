# d3-hierarchy lays out the treemap. Each page carries it with its licence, as that asks.

set(d3_folders /usr/share/nodejs/d3-hierarchy /usr/share/doc/node-d3-hierarchy)
find_file(D3_HIERARCHY_SCRIPT dist/d3-hierarchy.min.js PATHS ${D3_HIERARCHY_DIR} ${d3_folders} NO_DEFAULT_PATH REQUIRED)
find_file(D3_HIERARCHY_LICENSE NAMES LICENSE copyright PATHS ${D3_HIERARCHY_DIR} ${d3_folders} NO_DEFAULT_PATH REQUIRED)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${D3_HIERARCHY_SCRIPT} ${D3_HIERARCHY_LICENSE})
file(READ ${D3_HIERARCHY_SCRIPT} d3_script)
file(READ ${D3_HIERARCHY_LICENSE} d3_license)
string(REPLACE "\n" "\n// " d3_license "${d3_license}")
file(CONFIGURE OUTPUT generated/d3-hierarchy.js CONTENT "// @d3_license@\n@d3_script@" @ONLY)
embed_files(r2rscope_report ${PROJECT_BINARY_DIR}/generated/d3-hierarchy.js pages/treemap.css pages/treemap.js)
