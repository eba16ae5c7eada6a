# Builds bin/coalesce-audit, and gets its disassembler:  cmake [-DBUILD_DIR=DIR] -P cmake/audit.cmake [-- OPTION...]
include("${CMAKE_CURRENT_LIST_DIR}/driver.cmake")

configure(-DCOALESCE_EXAMPLES_ONLY=ON)
build(coalesce-audit)
message("Built ${BUILD_DIR}/bin/coalesce-audit")
