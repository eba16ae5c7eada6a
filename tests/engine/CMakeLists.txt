# All of this folder's tests in one program, for .ci/sanitizers. In one translation unit the engine is compiled once.
file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(engine_sanitized EXCLUDE_FROM_ALL ${tests})
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
target_compile_options(engine_sanitized PRIVATE ${sanitizers})
target_link_options(engine_sanitized PRIVATE ${sanitizers})
target_link_libraries(engine_sanitized PRIVATE coalesce_options coalesce_test_main)
set_target_properties(engine_sanitized PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF)
