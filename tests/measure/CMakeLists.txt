coalesce_add_program(conformance conformance.cu ARGS --each 20)
if(TARGET conformance)
  target_include_directories(conformance PRIVATE ..)
  add_test(NAME conformance_catches_a_wrong_rule COMMAND conformance --each 20 --clocks --wrong-rule)
  set_tests_properties(conformance_catches_a_wrong_rule PROPERTIES SKIP_RETURN_CODE 77
                       PASS_REGULAR_EXPRESSION "all, by clocks +[0-9]+ +[0-9]+ +[1-9]")
endif()

find_package(Threads REQUIRED)
target_link_libraries(measure_dry_run_test PRIVATE Threads::Threads)
