if(TARGET device_kernels_test)
  foreach(case stmatrix copies addresses)
    coalesce_add_gpu_test(device_kernels_${case} device_kernels_test --no-skip "--test-case=${case} *")
  endforeach()
  coalesce_add_program(device_traps_at_level_2 traps_test.cu LIBRARIES coalesce_test_main coalesce_require_gpu)
  target_compile_definitions(device_traps_at_level_2 PRIVATE COALESCE_VERIFY=2)
endif()

# Each kernel with views beside its hand-indexed twin. Reading their machine code needs no GPU.
find_package(Python3 3.10 QUIET)
if(NOT (TARGET views_bench AND COALESCE_CUOBJDUMP AND COALESCE_NVDISASM AND Python3_FOUND
        AND CMAKE_CUDA_ARCHITECTURES MATCHES "(^|;)90(-real)?(;|$)"))
  coalesce_skip_test(device_machine_code "needs nvcc, cuobjdump, nvdisasm, Python 3.10 and a build for sm_90")
  return()
endif()

add_library(device_twins OBJECT twins.cu)
target_link_libraries(device_twins PRIVATE coalesce_options)
target_compile_definitions(device_twins PRIVATE NDEBUG)

get_filename_component(nvdisasm_dir "${COALESCE_NVDISASM}" DIRECTORY)
function(coalesce_compare_twins name binary pairs)
  add_test(NAME ${name} COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/machine_code.py"
                                "${COALESCE_CUOBJDUMP}" "${binary}" ${pairs})
  set_property(TEST ${name} PROPERTY ENVIRONMENT "NVDISASM_PATH=${nvdisasm_dir}")
endfunction()
coalesce_compare_twins(device_machine_code $<TARGET_OBJECTS:device_twins> 5)
coalesce_compare_twins(device_machine_code_of_examples $<TARGET_FILE:views_bench> 11)
set_tests_properties(device_machine_code_of_examples PROPERTIES LABELS thorough FIXTURES_REQUIRED thorough)
