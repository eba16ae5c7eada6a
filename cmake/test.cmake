# Sets up, builds and runs the tests:  cmake [-DBUILD_DIR=DIR] [-DQUICK=ON] -P cmake/test.cmake [-- CONFIGURE_OPTION...]
include("${CMAKE_CURRENT_LIST_DIR}/driver.cmake")

set(target all)
set(selection --label-exclude thorough)
if(QUICK)
  set(target quick)
  set(selection --label-regex quick)
endif()

configure(-DCOALESCE_EXAMPLES_ONLY=OFF)
build(${target})
run_step(Testing "${CMAKE_CTEST_COMMAND}" --test-dir "${BUILD_DIR}" --parallel ${jobs} --output-on-failure
         --no-tests=error --timeout 600 ${selection})
