# The gdb script is built into the command, so that a copy of the command alone works, and installed for gdbinit files.

set(gdb_script ${PROJECT_SOURCE_DIR}/gdb/r2rscope_gdb.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${gdb_script})
file(READ ${gdb_script} gdb_script_text)
file(CONFIGURE OUTPUT generated/gdb_script.inc CONTENT "R\"script(@gdb_script_text@)script\"\n" @ONLY)
target_include_directories(r2rscope_tools PRIVATE ${PROJECT_BINARY_DIR}/generated)
install(FILES ${gdb_script} DESTINATION share/r2rscope)
