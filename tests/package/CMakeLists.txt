set(nvcc "")
if(COALESCE_HAS_CUDA)
  set(nvcc "${CMAKE_CUDA_COMPILER}")
endif()
find_package(Git QUIET)

foreach(scenario installed archive subdirectory fetched without_boost offline audit command)
  if(scenario STREQUAL fetched AND NOT GIT_FOUND)
    coalesce_skip_test(package_${scenario} "needs git")
    continue()
  endif()
  if(scenario MATCHES "audit|command" AND NOT (nvcc AND COALESCE_CUOBJDUMP AND COALESCE_NVDISASM))
    coalesce_skip_test(package_${scenario} "needs nvcc, cuobjdump and nvdisasm")
    continue()
  endif()
  add_test(NAME package_${scenario}
           COMMAND "${CMAKE_COMMAND}" -DSCENARIO=${scenario} "-DCXX=${CMAKE_CXX_COMPILER}" "-DNVCC=${nvcc}"
                   "-DGENERATOR=${CMAKE_GENERATOR}" "-DBOOST=${COALESCE_BOOST_INCLUDE_DIR}" "-DGIT=${GIT_EXECUTABLE}"
                   "-DAUDIT=$<TARGET_FILE:coalesce-audit>" "-DBUILD=${PROJECT_BINARY_DIR}"
                   -P "${CMAKE_CURRENT_SOURCE_DIR}/scenarios.cmake")
endforeach()
set_tests_properties(package_command PROPERTIES LABELS thorough)
