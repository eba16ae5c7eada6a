# Measures the rates of this GPU, for a forecast:  cmake [-DBUILD_DIR=DIR] -P cmake/rates.cmake [-- CONFIGURE_OPTION...]
include("${CMAKE_CURRENT_LIST_DIR}/driver.cmake")

configure(-DCOALESCE_EXAMPLES_ONLY=OFF)
build(measure_rates)
run_step(Measuring "${BUILD_DIR}/bin/measure_rates")
