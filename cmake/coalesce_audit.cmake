# Audits a target's kernels. Both the source tree and the installed package read this file.

# Makes TARGET, which includes the audit's headers, find the tools that CMake has found, wherever it is run.
function(coalesce_use_audit_tools target)
  if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
    message(FATAL_ERROR "coalesce: the audit runs only on Linux. On Windows, use WSL")
  endif()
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
set(COALESCE_AUDIT_OPTIMISATION "$<IF:$<CXX_COMPILER_ID:GNU>,-O1;-ftree-vectorize;-fpeel-loops,-O2>" CACHE INTERNAL "")

include("${CMAKE_CURRENT_LIST_DIR}/audit_libraries.cmake")

# Adds the target coalesce-audit, unless there is one, and the libraries that it loads into a program.
function(coalesce_add_audit_command)
  if(NOT TARGET coalesce-audit)
    add_executable(coalesce-audit "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/audit_main.cpp")
    coalesce_use_audit_tools(coalesce-audit)
    target_compile_options(coalesce-audit PRIVATE "${COALESCE_AUDIT_OPTIMISATION}")
    target_link_libraries(coalesce-audit PRIVATE ${CMAKE_DL_LIBS})
    coalesce_add_audit_libraries()
  endif()
endfunction()

# coalesce_audit(TARGET [RUN [program] [ARGUMENTS argument...] | LAUNCHES table]
#                [AT BUILD|TEST] [BASELINE file] [NAME name] [OPTIONS option...])
#
# Compiles TARGET with -lineinfo, and audits the launches of a table, or those that a program makes: TARGET itself, or
# another executable target that links it. That is the test NAME (by default TARGET_audit), or AT BUILD a target of that
# name, which is part of `all`. With a BASELINE, the target NAME_baseline writes that file anew.
# COALESCE_AUDIT_COMMAND may name a coalesce-audit that is already built.
function(coalesce_audit target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "RUN;LAUNCHES;AT;BASELINE;NAME" "ARGUMENTS;OPTIONS")
  list(REMOVE_ITEM arg_KEYWORDS_MISSING_VALUES RUN)
  if(arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES OR NOT "${arg_AT}" MATCHES "^(BUILD|TEST|)$"
     OR (arg_LAUNCHES AND (arg_RUN OR DEFINED arg_ARGUMENTS)))
    message(FATAL_ERROR "usage: coalesce_audit(TARGET [RUN [program] [ARGUMENTS argument...] | LAUNCHES table] "
                        "[AT BUILD|TEST] [BASELINE file] [NAME name] [OPTIONS option...])")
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
  if(arg_LAUNCHES)
    get_filename_component(launches "${arg_LAUNCHES}" ABSOLUTE)
    set(audit "${command}" "$<TARGET_FILE:${target}>" --launches "${launches}" ${arg_OPTIONS})
    set(inputs ${target} "${command}" "${launches}")
    set(program "")
  else()
    if(NOT arg_RUN)
      set(arg_RUN ${target})
    endif()
    if(TARGET ${arg_RUN})
      get_target_property(type ${arg_RUN} TYPE)
    endif()
    if(NOT TARGET ${arg_RUN} OR NOT type STREQUAL EXECUTABLE)
      message(FATAL_ERROR "coalesce_audit: ${arg_RUN} is no executable target. Give RUN a test program, or LAUNCHES a table")
    endif()
    set_target_properties(${target} ${arg_RUN} PROPERTIES CUDA_RUNTIME_LIBRARY Shared)  # which the stand-in replaces
    target_compile_options(${arg_RUN} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>")
    set(audit "${command}" --run ${arg_OPTIONS})
    set(inputs ${target} ${arg_RUN} "${command}")
    set(program -- "$<TARGET_FILE:${arg_RUN}>" ${arg_ARGUMENTS})
  endif()

  if(arg_BASELINE)
    get_filename_component(baseline "${arg_BASELINE}" ABSOLUTE)
    add_custom_target(${arg_NAME}_baseline COMMAND ${audit} --brief --write-baseline "${baseline}" ${program} VERBATIM)
    add_dependencies(${arg_NAME}_baseline ${target} ${arg_RUN})
    list(APPEND audit --baseline "${baseline}")
    if(EXISTS "${baseline}")
      list(APPEND inputs "${baseline}")
    endif()
  endif()

  if(arg_AT STREQUAL "BUILD")
    set(stamp "${CMAKE_CURRENT_BINARY_DIR}/${arg_NAME}.passed")
    add_custom_command(OUTPUT "${stamp}" COMMAND ${audit} --brief ${program}
                       COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}"
                       DEPENDS ${inputs} COMMENT "Auditing ${target}" VERBATIM)
    add_custom_target(${arg_NAME} ALL DEPENDS "${stamp}")
  else()
    add_test(NAME ${arg_NAME} COMMAND ${audit} ${program})
  endif()
endfunction()
