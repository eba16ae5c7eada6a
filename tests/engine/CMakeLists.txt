# This folder's tests under the sanitizers. A compiler stops at undefined behaviour too, but only on the inputs that it
# happens to meet. They are one translation unit, so that the engine is compiled once.
file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(engine_sanitized EXCLUDE_FROM_ALL ${tests})
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
target_compile_options(engine_sanitized PRIVATE ${sanitizers})
target_link_options(engine_sanitized PRIVATE ${sanitizers})
target_link_libraries(engine_sanitized PRIVATE coalesce_options coalesce_test_main)
set_target_properties(engine_sanitized PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF)
add_dependencies(thorough engine_sanitized)

add_test(NAME engine_sanitized COMMAND engine_sanitized)
set_tests_properties(engine_sanitized PROPERTIES LABELS thorough FIXTURES_REQUIRED thorough
                     COST 100 ENVIRONMENT COALESCE_SEEDS=5000:500)
