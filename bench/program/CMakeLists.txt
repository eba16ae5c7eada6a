if(NOT COALESCE_CUOBJDUMP OR NOT COALESCE_NVDISASM OR NOT COALESCE_HAS_CUDA OR NOT TARGET benchmark::benchmark)
  coalesce_skip_test(program_speed "needs nvcc, cuobjdump, nvdisasm and Google Benchmark")
  return()
endif()

coalesce_add_program(program_speed program_speed.cpp LIBRARIES benchmark::benchmark)
target_compile_definitions(program_speed PRIVATE "AUDIT=\"$<TARGET_FILE:coalesce-audit>\""
                           "SCENARIOS=\"$<TARGET_FILE:program_scenarios>\"")
set_target_properties(program_speed PROPERTIES EXCLUDE_FROM_ALL ON)
add_dependencies(program_speed coalesce-audit program_scenarios)
add_dependencies(thorough program_speed)
set_tests_properties(program_speed PROPERTIES LABELS thorough FIXTURES_REQUIRED thorough)
