if(TARGET interop_wgmma_test)
  set_target_properties(interop_wgmma_test PROPERTIES CUDA_ARCHITECTURES 90a-real)
endif()

# HIP's headers and a plain clang are enough to compile a kernel to AMD's assembly. No package has the family `none`.
if(COALESCE_COMPILER_clang)
  coalesce_find(COALESCE_HIP_INCLUDE_DIR path hip/hip_runtime.h hip APT libamdhip64-dev none)
endif()
if(COALESCE_COMPILER_clang AND COALESCE_HIP_INCLUDE_DIR)
  set(flags -x hip -std=c++17 --offload-arch=gfx90a -nogpulib --cuda-device-only -S -o hip_kernel.s
      "--rocm-path=${COALESCE_HIP_INCLUDE_DIR}/.." "-I${PROJECT_SOURCE_DIR}/include")
  foreach(folder IN ITEMS "${COALESCE_HIP_INCLUDE_DIR}" ${COALESCE_BOOST_INCLUDE_DIR})
    list(APPEND flags -idirafter "${folder}")
  endforeach()
  add_test(NAME interop_hip COMMAND "${COALESCE_COMPILER_clang}" ${flags} "${CMAKE_CURRENT_SOURCE_DIR}/hip_kernel.hip")
else()
  coalesce_skip_test(interop_hip "needs clang and HIP's headers")
endif()

if(NOT COALESCE_HAS_CUDA OR NOT TARGET coalesce::cutlass)
  coalesce_skip_test(interop_cute_passes "needs nvcc and CUTLASS's headers")
  return()
endif()

# Both of nvcc's passes see the file once. The one error must be the one that only the host pass can find.
set(flags -std=c++17 -arch=sm_80 --cuda -DSTATED_WIDTH "-I${PROJECT_SOURCE_DIR}/include")
if(CMAKE_CUDA_HOST_COMPILER)
  list(APPEND flags "-ccbin=${CMAKE_CUDA_HOST_COMPILER}")
endif()
foreach(folder IN LISTS COALESCE_HEADER_DIRS)
  list(APPEND flags -isystem "${folder}")
endforeach()
add_test(NAME interop_cute_passes COMMAND "${CMAKE_CUDA_COMPILER}" ${flags} "${CMAKE_CURRENT_SOURCE_DIR}/cute_passes.cu")
set_tests_properties(interop_cute_passes PROPERTIES PASS_REGULAR_EXPRESSION "bank_conflict.*[^0-9]1 error detected")
