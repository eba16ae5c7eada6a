# Compiles each of HEADERS as the first include of a translation unit, and twice over to test its guard.
include("${CMAKE_CURRENT_LIST_DIR}/compiler.cmake")

if(NOT HEADERS)
  message(FATAL_ERROR "no header to compile")
endif()

function(include_twice complaint)
  list(TRANSFORM ARGN REPLACE ".+" "#include <\\0>\n" OUTPUT_VARIABLE lines)
  file(WRITE "${WORK_DIR}/alone.cpp" ${lines} ${lines})
  run_front_end("${WORK_DIR}/alone.cpp")
  if(failed)
    message("${log}")
    message(SEND_ERROR "${complaint}")
  endif()
endfunction()

# If a.hpp starts by including b.hpp, then compiling a.hpp alone compiles b.hpp alone.
set(remaining ${HEADERS})
foreach(header IN LISTS HEADERS)
  file(STRINGS "${source_dir}/include/${header}" first REGEX "^#(include|if|define)" LIMIT_COUNT 1)
  if(first MATCHES "^#include <(.*)>")
    list(REMOVE_ITEM remaining "${CMAKE_MATCH_1}")
  endif()
endforeach()

foreach(header IN LISTS remaining)
  include_twice("${header} does not compile alone" ${header})
endforeach()

# The headers that were left out may have been included only once so far.
list(REMOVE_ITEM HEADERS ${remaining})
include_twice("a header does not compile when included twice" ${HEADERS})
