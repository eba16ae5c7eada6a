add_test(NAME portable_extensions COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}/include/coalesce"
                                          -P "${CMAKE_CURRENT_SOURCE_DIR}/extensions.cmake")

# The portable path in the engine, against the plain model.
coalesce_add_program(portable_verdict_test ../engine/verdict_test.cpp LIBRARIES coalesce_test_main)
target_compile_definitions(portable_verdict_test PRIVATE COALESCE_DETAIL_PORTABLE)
set_target_properties(portable_verdict_test PROPERTIES EXCLUDE_FROM_ALL ON)
add_dependencies(thorough portable_verdict_test)
set_tests_properties(portable_verdict_test PROPERTIES LABELS thorough FIXTURES_REQUIRED thorough)

# The portable path in kernels, as nvcc takes it under MSVC. The flag holds only in this folder.
list(APPEND COALESCE_CUDA_WARNINGS -DCOALESCE_DETAIL_PORTABLE)
coalesce_add_front_end_test(portable_kernels compile_fail nvcc 17 SOURCE "${PROJECT_SOURCE_DIR}/tests/release/kernels_fail.cu")
set_tests_properties(portable_kernels PROPERTIES LABELS thorough)
