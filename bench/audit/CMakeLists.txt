if(NOT COALESCE_CUOBJDUMP OR NOT COALESCE_NVDISASM OR NOT COALESCE_HAS_CUDA OR NOT TARGET benchmark::benchmark)
  coalesce_skip_test(audit_speed "needs nvcc, cuobjdump, nvdisasm and Google Benchmark")
  return()
endif()

coalesce_add_cubin(kernels "${PROJECT_SOURCE_DIR}/tests/audit/kernels/ordinary.cu" 90)
coalesce_add_program(audit_speed audit_speed.cpp ${kernels} LIBRARIES benchmark::benchmark ARGS --benchmark_filter=sampled)
target_compile_definitions(audit_speed PRIVATE "AUDIT=\"$<TARGET_FILE:coalesce-audit>\"" "CUBIN=\"${kernels}\"")
add_dependencies(audit_speed coalesce-audit)
