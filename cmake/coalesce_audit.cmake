# Audits a target's kernels. Both the source tree and the installed package read this file.

# Makes TARGET, which includes the audit's headers, find the tools that CMake has found, wherever it is run.
function(coalesce_use_audit_tools target)
  get_filename_component(toolkit "${CMAKE_CUDA_COMPILER}" DIRECTORY)
  set(folders "")
  foreach(tool cuobjdump nvdisasm)
    string(TOUPPER COALESCE_${tool} variable)
    find_program(${variable} ${tool} HINTS "${toolkit}")
    if(${variable})
      get_filename_component(folder "${${variable}}" DIRECTORY)
      list(APPEND folders "${folder}")
    endif()
  endforeach()
  list(APPEND folders ${toolkit})
  list(REMOVE_DUPLICATES folders)
  list(JOIN folders ":" folders)
  find_package(Threads REQUIRED)
  target_compile_definitions(${target} PRIVATE "COALESCE_AUDIT_PATH=\"${folders}\"")
  target_link_libraries(${target} PRIVATE coalesce::coalesce Threads::Threads)
endfunction()

# As quick at run time as -O2, and a third less to compile. A build type's own level comes earlier, and so gives way.
set(COALESCE_AUDIT_OPTIMISATION "$<IF:$<CXX_COMPILER_ID:GNU>,-O1;-ftree-vectorize,-O2>" CACHE INTERNAL "")

# Adds the target coalesce-audit, unless there is one.
function(coalesce_add_audit_command)
  if(NOT TARGET coalesce-audit)
    add_executable(coalesce-audit "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/audit_main.cpp")
    coalesce_use_audit_tools(coalesce-audit)
    target_compile_options(coalesce-audit PRIVATE "${COALESCE_AUDIT_OPTIMISATION}")
  endif()
endfunction()

# coalesce_audit(TARGET LAUNCHES table [AT BUILD|TEST] [BASELINE file] [NAME name] [OPTIONS option...])
#
# Compiles TARGET with -lineinfo, and audits its launches: as the test NAME (by default TARGET_audit), or AT BUILD as a
# target of that name, which is part of `all`. With a BASELINE, the target NAME_baseline writes that file anew.
# COALESCE_AUDIT_COMMAND may name a coalesce-audit that is already built.
function(coalesce_audit target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LAUNCHES;AT;BASELINE;NAME" "OPTIONS")
  if(NOT arg_LAUNCHES OR arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES OR NOT "${arg_AT}" MATCHES "^(BUILD|TEST|)$")
    message(FATAL_ERROR "usage: coalesce_audit(TARGET LAUNCHES table [AT BUILD|TEST] [BASELINE file] [NAME name] "
                        "[OPTIONS option...])")
  endif()
  get_target_property(type ${target} TYPE)
  if(NOT type MATCHES "^(EXECUTABLE|(STATIC|SHARED|MODULE)_LIBRARY)$")
    message(FATAL_ERROR "coalesce_audit: ${target} has no file of its own. Audit the program or library that links it")
  endif()
  if(NOT arg_NAME)
    set(arg_NAME ${target}_audit)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>")

  set(command "${COALESCE_AUDIT_COMMAND}")
  if(NOT command)
    coalesce_add_audit_command()
    set(command coalesce-audit)
  endif()
  get_filename_component(launches "${arg_LAUNCHES}" ABSOLUTE)
  set(audit "${command}" "$<TARGET_FILE:${target}>" --launches "${launches}" ${arg_OPTIONS})
  set(inputs ${target} "${command}" "${launches}")

  if(arg_BASELINE)
    get_filename_component(baseline "${arg_BASELINE}" ABSOLUTE)
    add_custom_target(${arg_NAME}_baseline COMMAND ${audit} --brief --write-baseline "${baseline}" VERBATIM)
    add_dependencies(${arg_NAME}_baseline ${target})
    list(APPEND audit --baseline "${baseline}")
    if(EXISTS "${baseline}")
      list(APPEND inputs "${baseline}")
    endif()
  endif()

  if(arg_AT STREQUAL "BUILD")
    set(stamp "${CMAKE_CURRENT_BINARY_DIR}/${arg_NAME}.passed")
    add_custom_command(OUTPUT "${stamp}" COMMAND ${audit} --brief COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}"
                       DEPENDS ${inputs} COMMENT "Auditing ${target}" VERBATIM)
    add_custom_target(${arg_NAME} ALL DEPENDS "${stamp}")
  else()
    add_test(NAME ${arg_NAME} COMMAND ${audit})
  endif()
endfunction()
