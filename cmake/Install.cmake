# What `cmake --install` and CPack deliver.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(private_folder ${CMAKE_INSTALL_LIBDIR}/r2rscope)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/r2rscope)
file(RELATIVE_PATH private_from_programs /${CMAKE_INSTALL_BINDIR} /${private_folder})
set_target_properties(r2rscope PROPERTIES INSTALL_RPATH $ORIGIN/${private_from_programs})
set_target_properties(r2rscope_shared PROPERTIES INSTALL_RPATH $ORIGIN/r2rscope)

install(TARGETS r2rscope RUNTIME_DEPENDENCY_SET needed)
install(TARGETS r2rscope_shared EXPORT r2rscope INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(R2RSCOPE_LLVM)
  install(TARGETS r2rscope_arch_llvm RUNTIME_DEPENDENCY_SET needed DESTINATION ${private_folder})
endif()
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT r2rscope NAMESPACE r2rscope:: FILE r2rscope-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(r2rscope-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/r2rscope-config-version.cmake DESTINATION ${package_folder})

add_custom_command(OUTPUT r2rscope.1 COMMAND r2rscope manual r2rscope.1 DEPENDS r2rscope)
add_custom_target(r2rscope_manual ALL DEPENDS r2rscope.1)
install(FILES ${PROJECT_BINARY_DIR}/r2rscope.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES gdb/r2rscope_gdb.py DESTINATION ${CMAKE_INSTALL_DATADIR}/r2rscope)
install(FILES completions/r2rscope.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME r2rscope)
# Debian's zsh looks in the first below /usr, and every other in the second.
install(FILES completions/_r2rscope DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
install(FILES completions/_r2rscope DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

# install_notices(PACKAGES [OPTION...]): the licences of those Debian packages, where they are to be had.
function(install_notices packages)
  foreach(package IN LISTS packages)
    file(REAL_PATH /usr/share/doc/${package}/copyright notice)
    install(FILES ${notice} DESTINATION ${CMAKE_INSTALL_DOCDIR}/third-party RENAME ${package} OPTIONAL ${ARGN})
  endforeach()
endfunction()
install_notices("libcli11-dev;libprotozero-dev;libutfcpp-dev;libboost1.81-dev;libminizip-dev;zlib1g-dev;${llvm_package}")
foreach(package IN LISTS flame_graph_packages)
  install(FILES ${node_modules}/${package}/LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR}/third-party RENAME ${package})
endforeach()

# Only the tarball carries the shared libraries that it needs, apart from those of C and C++.
set(only_in_tarball COMPONENT libraries EXCLUDE_FROM_ALL)
install(RUNTIME_DEPENDENCY_SET needed DESTINATION ${private_folder} ${only_in_tarball}
  PRE_EXCLUDE_REGEXES "^(ld-linux|lib(c|m|dl|pthread|gcc_s|stdc\\+\\+)\\.so)")
install_notices("libzydis-dev;libzycore-dev;libre2-dev;libdeflate-dev;libzstd-dev;libmd-dev;libxxhash-dev;libtinfo6"
  ${only_in_tarball})

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The r2rscope project")
set(CPACK_PACKAGE_DESCRIPTION "It disassembles, compares, sizes and verifies ReadyToRun images and JIT captures,
and makes perf and gdb understand precompiled code.")
set(CPACK_PACKAGE_FILE_NAME r2rscope-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/PackageKinds.cmake)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gdb, graphviz, linux-perf")
include(CPack)
