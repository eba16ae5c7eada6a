if(NOT COALESCE_CUOBJDUMP OR NOT COALESCE_NVDISASM OR NOT COALESCE_HAS_CUDA)
  coalesce_skip_test(audit_library "needs nvcc, cuobjdump and nvdisasm")
  coalesce_skip_test(audit_command "needs nvcc, cuobjdump and nvdisasm")
  return()
endif()

# Each file of kernels becomes NAME.ARCHITECTURE.cubin. The last two architectures came with CUDA 12.8.
set(architectures 80 90)
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  list(APPEND architectures 100 120)
endif()
set(cubins "")
foreach(name ordinary special faults generated)
  foreach(architecture IN LISTS architectures)
    coalesce_add_cubin(cubins "${CMAKE_CURRENT_SOURCE_DIR}/kernels/${name}.cu" ${architecture})
  endforeach()
endforeach()
add_custom_target(audit_kernels ALL DEPENDS ${cubins})
list(JOIN architectures "," architectures)

# The audit is slow to compile, so all cases that call it are one file, and that is not optimised.
add_executable(audit_library library.cu)
coalesce_use_audit_tools(audit_library)
target_link_libraries(audit_library PRIVATE coalesce_test_main)
target_compile_options(audit_library PRIVATE -lineinfo ${COALESCE_CUDA_WARNINGS})
target_compile_definitions(audit_library PRIVATE "CUBIN_DIR=\"${CMAKE_CURRENT_BINARY_DIR}\"")
set_target_properties(audit_library PROPERTIES CUDA_ARCHITECTURES 90-real)
add_dependencies(audit_library audit_kernels)
add_test(NAME audit_library COMMAND audit_library)

find_package(Python3 3.10 QUIET)
foreach(name counters command gate launches)
  if(NOT Python3_FOUND)
    coalesce_skip_test(audit_${name} "needs Python 3.10")
    continue()
  endif()
  add_test(NAME audit_${name} COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py")
  set_property(TEST audit_${name} PROPERTY ENVIRONMENT "AUDIT=$<TARGET_FILE:coalesce-audit>"
               "CUBIN_DIR=${CMAKE_CURRENT_BINARY_DIR}" "ARCHITECTURES=${architectures}" "NVCC=${CMAKE_CUDA_COMPILER}"
               "NVCC_VERSION=${CMAKE_CUDA_COMPILER_VERSION}" "CXX=${CMAKE_CXX_COMPILER}"
               "BOOST=${COALESCE_BOOST_INCLUDE_DIR}" "EXAMPLES=$<TARGET_FILE:examples>")
endforeach()
