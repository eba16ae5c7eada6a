# Not built by default: racecheck.py needs a GPU, and says how it is used.
add_executable(write_race_sample EXCLUDE_FROM_ALL write_sample.cpp)
target_link_libraries(write_race_sample PRIVATE coalesce_options)

# Nor is this, for against_audit.py.
add_executable(write_audit_sample EXCLUDE_FROM_ALL write_audit_sample.cpp)
target_link_libraries(write_audit_sample PRIVATE coalesce_options)
