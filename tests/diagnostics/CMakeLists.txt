# The *_fail files run only nvcc's device pass. These run all of its passes.
function(refused_by_nvcc name definition words)
  if(NOT COALESCE_HAS_CUDA)
    coalesce_skip_test(${name} "needs nvcc")
    return()
  endif()
  add_test(NAME ${name}
           COMMAND "${CMAKE_CUDA_COMPILER}" -std=c++17 -arch=sm_90 -D${definition} "-I${PROJECT_SOURCE_DIR}/include"
                   "-I${COALESCE_BOOST_INCLUDE_DIR}" -c -o ${name}.o "${CMAKE_CURRENT_SOURCE_DIR}/nvcc_passes.cu")
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "error[^\n]*${words}")
endfunction()

refused_by_nvcc(diagnostics_check_in_host_template HOST_STRIDE=2 "bank_conflict<[^\n]*ways<2")
refused_by_nvcc(diagnostics_check_hidden_from_device_pass HIDDEN_STRIDE=2 "bank_conflict<[^\n]*ways<2")
refused_by_nvcc(diagnostics_check_in_kernel_of_host_pass KERNEL_STRIDE=2 "bank_conflict<[^\n]*ways<2")
