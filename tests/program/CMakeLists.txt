find_package(Python3 3.10 QUIET)
if(NOT COALESCE_CUOBJDUMP OR NOT COALESCE_NVDISASM OR NOT COALESCE_HAS_CUDA OR NOT Python3_FOUND)
  coalesce_skip_test(program "needs nvcc, cuobjdump, nvdisasm and Python 3.10")
  return()
endif()

add_executable(program_scenarios scenarios.cu)
target_compile_options(program_scenarios PRIVATE -lineinfo ${COALESCE_CUDA_WARNINGS})
set_target_properties(program_scenarios PROPERTIES CUDA_ARCHITECTURES 90 CUDA_RUNTIME_LIBRARY Shared)
coalesce_add_cubin(rebuilt "${CMAKE_CURRENT_SOURCE_DIR}/rebuilt.cu" 90)
add_custom_target(program_kernels ALL DEPENDS ${rebuilt})

set(architectures 90)
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  set(architectures 90,120)
endif()

# add_program_test(NAME SCRIPT CLASSES [VARIABLE=VALUE...])
function(add_program_test name script classes)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/${script}_test.py" ${classes})
  set_property(TEST ${name} PROPERTY ENVIRONMENT "AUDIT=$<TARGET_FILE:coalesce-audit>" "REBUILT=${rebuilt}"
               "SCENARIOS=$<TARGET_FILE:program_scenarios>" "NVCC=${CMAKE_CUDA_COMPILER}"
               "NVDISASM=${COALESCE_NVDISASM}" "ARCHITECTURES=${architectures}" ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()

add_program_test(program_stand_in stand_in "StandIn;Endings")
add_program_test(program_sources stand_in Thorough)
set_tests_properties(program_sources PROPERTIES LABELS thorough)

foreach(script launches recording)
  add_program_test(program_${script} ${script} "")
  if(COALESCE_GPU_TESTS AND TARGET coalesce-recorder AND CMAKE_CUDA_ARCHITECTURES MATCHES "^(9|1[0-9])[0-9]")
    add_program_test(program_${script}_on_gpu ${script} "" ON_GPU=1)
    set_tests_properties(program_${script}_on_gpu PROPERTIES RESOURCE_LOCK gpu)
  else()
    coalesce_skip_test(program_${script}_on_gpu "needs CUPTI, and a GPU of sm_90 or newer")
  endif()
endforeach()
