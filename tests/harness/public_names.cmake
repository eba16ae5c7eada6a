# Sets `names` to every public name, macro and error tag that the headers declare, without `coalescing::`. It is empty if
# a header that they need is missing. The compiler must be clang.
include("${CMAKE_CURRENT_LIST_DIR}/compiler.cmake")

file(GLOB_RECURSE headers "${source_dir}/include/coalesce/*")
set(includes "")
set(names "")
foreach(header IN LISTS headers)
  file(STRINGS "${header}" macros REGEX "^#define COALESCE_")
  string(REGEX MATCHALL "#define [A-Z_0-9]+" macros "${macros}")
  list(APPEND names ${macros})
  if(header MATCHES "\\.(hpp|cuh)$")
    string(APPEND includes "#include \"${header}\"\n")
  endif()
endforeach()
list(TRANSFORM names REPLACE "#define " "")
list(FILTER names EXCLUDE REGEX "^COALESCE_(DETAIL_|HOST_DEVICE|FUNCTION_OBJECT)")

# clang lists the declarations even where it cannot compile a kernel's body as C++.
file(WRITE "${WORK_DIR}/all.cpp" "${includes}")
execute_process(COMMAND ${compiler_command} -std=c++20 -w -ferror-limit=0 -fsyntax-only -Xclang -ast-list all.cpp
                WORKING_DIRECTORY "${WORK_DIR}" OUTPUT_FILE "${WORK_DIR}/declarations" ERROR_VARIABLE log)
if(log MATCHES "fatal error: ([^\n]*) file not found")
  message("skipped: needs ${CMAKE_MATCH_1}")
  set(names "")
  return()
elseif(log MATCHES "[^\n]*error: redefinition[^\n]*")
  message(FATAL_ERROR "two headers cannot be included together: ${CMAKE_MATCH_0}")
endif()
# What starts with a capital is a template parameter.
file(STRINGS "${WORK_DIR}/declarations" declared REGEX "^coalescing::((why|placeholders)::)?[a-z][A-Za-z_0-9]*$")
if(NOT "coalescing::check" IN_LIST declared OR NOT "coalescing::why::bank_conflict" IN_LIST declared)
  message(FATAL_ERROR "clang did not list the library's declarations\n${log}")
endif()
list(REMOVE_ITEM declared coalescing::detail)
list(APPEND names ${declared})
list(REMOVE_DUPLICATES names)
list(TRANSFORM names REPLACE "^coalescing::" "")
