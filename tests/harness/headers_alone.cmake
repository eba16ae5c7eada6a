# Compiles each of HEADERS as the only include of a translation unit, twice over to test its guard.
include("${CMAKE_CURRENT_LIST_DIR}/compiler.cmake")

if(NOT HEADERS)
  message(FATAL_ERROR "no header to compile")
endif()

# If a.hpp starts by including b.hpp, then compiling a.hpp alone compiles b.hpp alone.
set(remaining ${HEADERS})
foreach(header IN LISTS HEADERS)
  file(STRINGS "${source_dir}/include/${header}" first REGEX "^#(include|if|define)" LIMIT_COUNT 1)
  if(first MATCHES "^#include <(.*)>")
    list(REMOVE_ITEM remaining "${CMAKE_MATCH_1}")
  endif()
endforeach()

foreach(header IN LISTS remaining)
  file(WRITE "${WORK_DIR}/alone.cpp" "#include <${header}>\n#include <${header}>\n")
  run_front_end("${WORK_DIR}/alone.cpp")
  if(failed)
    message("${log}")
    message(SEND_ERROR "${header} does not compile alone")
  endif()
endforeach()
