# Run as a script. Each page carries d3-hierarchy with its licence, as that asks.

cmake_minimum_required(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/EmbedText.cmake)
file(READ ${folder}/dist/d3-hierarchy.min.js script)
file(READ ${folder}/LICENSE license)
string(REPLACE "\n" "\n// " license "${license}")
embed_text(${header} "// ${license}\n${script}")
