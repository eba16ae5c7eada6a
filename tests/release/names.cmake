# Checks that the headers still declare every name that a released manual shows. The names in errors are no interface.
#
#   cmake -DCOMPILER=clang++ [-DFLAGS=...] -P tests/release/names.cmake
include("${CMAKE_CURRENT_LIST_DIR}/../harness/public_names.cmake")
if(NOT names)
  return()
endif()

file(GLOB lists "${CMAKE_CURRENT_LIST_DIR}/*_names.txt")
foreach(list IN LISTS lists)
  file(STRINGS "${list}" lost)
  list(LENGTH lost count)
  list(REMOVE_ITEM lost ${names})
  if(lost)
    message(FATAL_ERROR "these names of ${list} are gone: ${lost}")
  endif()
  message(STATUS "all ${count} names of ${list} are there")
endforeach()
