# The vendor's functions for libraries of kernels. Here such a library is a C++ one, since davsim is the C++ compiler.
include_guard(GLOBAL)

function(ascendc_library target kind)
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX)
  add_library(${target} ${kind} ${ARGN})
  include(GNUInstallDirs)
  install(TARGETS ${target} DESTINATION ${CMAKE_INSTALL_LIBDIR})
endfunction()

function(ascendc_fatbin_library target)
  message(FATAL_ERROR "${target}: davsim makes no device binaries; use ascendc_library")
endfunction()

function(ascendc_include_directories target scope)
  target_include_directories(${target} PRIVATE ${ARGN})
endfunction()

function(ascendc_compile_definitions target scope)
  target_compile_definitions(${target} PRIVATE ${ARGN})
endfunction()

function(ascendc_compile_options target scope)
  target_compile_options(${target} PRIVATE ${ARGN})
endfunction()
