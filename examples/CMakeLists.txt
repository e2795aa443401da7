# A project of its own too, which finds r2rscope installed, or fetches it from the git URL in R2RSCOPE_URL.

cmake_minimum_required(VERSION 3.22)
project(r2rscope_examples LANGUAGES CXX)

if(R2RSCOPE_URL)
  include(FetchContent)
  FetchContent_Declare(r2rscope GIT_REPOSITORY ${R2RSCOPE_URL} GIT_TAG main)
  FetchContent_MakeAvailable(r2rscope)
elseif(NOT TARGET r2rscope::r2rscope)
  find_package(r2rscope 0.2 REQUIRED)
endif()

foreach(example list_calls scaled_offsets export_symbols check_build)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE r2rscope::r2rscope)
endforeach()
