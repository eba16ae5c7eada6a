coalesce_add_front_end_test(release_names ../release/names clang 20 SOURCE names)
set_tests_properties(release_names PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: needs")
