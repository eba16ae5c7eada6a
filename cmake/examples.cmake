# Sets up, builds, runs and audits the examples:  cmake [-DBUILD_DIR=DIR] -P cmake/examples.cmake [-- CONFIGURE_OPTION...]
include("${CMAKE_CURRENT_LIST_DIR}/driver.cmake")

configure(-DCOALESCE_EXAMPLES_ONLY=ON)
build(all)

file(STRINGS "${BUILD_DIR}/examples/programs.txt" programs)
foreach(program IN LISTS programs)
  execute_process(COMMAND "${CMAKE_COMMAND}" -E echo "\n== ${program}")
  execute_process(COMMAND "${BUILD_DIR}/bin/${program}" WORKING_DIRECTORY "${BUILD_DIR}/examples" RESULT_VARIABLE status)
  if(NOT status MATCHES "^(0|77)$")  # 77: there is no GPU, and the program has said so.
    message(FATAL_ERROR "${program} failed: ${status}")
  endif()
endforeach()

execute_process(COMMAND "${CMAKE_COMMAND}" -E echo "\n== coalesce-audit, on the examples' machine code")
file(READ "${BUILD_DIR}/examples/audit.txt" launches)
if(launches)
  execute_process(COMMAND "${BUILD_DIR}/bin/coalesce-audit" "${BUILD_DIR}/bin/examples" --launches "${launches}" --brief
                  COMMAND_ERROR_IS_FATAL ANY)
else()
  message("skipped: the audit needs nvcc, cuobjdump and nvdisasm")
endif()
