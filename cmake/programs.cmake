# How the project's own programs are compiled, and registered with CTest.

option(COALESCE_WERROR "Treat warnings as errors" OFF)

if(NOT DEFINED CMAKE_CXX_STANDARD)
  set(CMAKE_CXX_STANDARD 17)
endif()
set(CMAKE_CUDA_STANDARD ${CMAKE_CXX_STANDARD})
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CUDA_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

set(COALESCE_CXX_WARNINGS -Wall -Wextra -Wpedantic)
# 20013 is a host constexpr function called from device code. nvcc only warns, and the kernel compiles to nothing.
set(COALESCE_CUDA_WARNINGS -Xcompiler=-Wall,-Wextra --diag-error=20013)
if(COALESCE_WERROR)
  list(APPEND COALESCE_CXX_WARNINGS -Werror)
  list(APPEND COALESCE_CUDA_WARNINGS -Xcompiler=-Werror --Werror=all-warnings)
endif()

add_library(coalesce_options INTERFACE)
target_link_libraries(coalesce_options INTERFACE coalesce::coalesce)
# Without a build type, -O1: the seeded tests need some speed, and -O2 costs more to compile than it saves.
# A program that times host code sets the property COALESCE_TIMED.
target_compile_options(coalesce_options INTERFACE
                       "$<$<CONFIG:>:$<IF:$<BOOL:$<TARGET_PROPERTY:COALESCE_TIMED>>,-O3,-O1>>"
                       "$<$<COMPILE_LANGUAGE:CXX>:${COALESCE_CXX_WARNINGS}>"
                       "$<$<COMPILE_LANGUAGE:CUDA>:${COALESCE_CUDA_WARNINGS}>")

# A test that CTest lists as skipped, so that what a machine cannot check stays visible.
function(coalesce_skip_test name reason)
  add_test(NAME ${name} COMMAND "${CMAKE_COMMAND}" -E echo "skipped: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped")
endfunction()

# The programs that are too slow to build by default. A test that runs one requires the fixture `thorough`, so CTest
# builds them first.
add_custom_target(thorough)
include(ProcessorCount)
ProcessorCount(cores)
add_test(NAME thorough_programs COMMAND "${CMAKE_COMMAND}" --build "${PROJECT_BINARY_DIR}" --config "$<CONFIG>"
                                        --target thorough --parallel ${cores})
set_tests_properties(thorough_programs PROPERTIES LABELS thorough FIXTURES_SETUP thorough RUN_SERIAL ON)

# coalesce_add_gpu_test(NAME PROGRAM ARGUMENT...)
# Without a GPU the test is skipped, and PROGRAM, which is slow to compile, is left to the target `thorough`.
function(coalesce_add_gpu_test name program)
  if(COALESCE_GPU_TESTS)
    add_test(NAME ${name} COMMAND ${program} ${ARGN})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu)
  else()
    coalesce_skip_test(${name} "needs a GPU")
    set_target_properties(${program} PROPERTIES EXCLUDE_FROM_ALL ON)
    add_dependencies(thorough ${program})
  endif()
endfunction()

# coalesce_add_program(NAME SOURCE... [LIBRARIES target...] [ARGS argument...] [NO_TEST])
# Builds bin/NAME and runs it with ARGS as a test; exit status 77 means skipped.
# With coalesce_require_gpu among the LIBRARIES, it is a GPU test.
# Where nvcc or one of the LIBRARIES is missing, the test is skipped and there is no target NAME.
function(coalesce_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NO_TEST" "" "LIBRARIES;ARGS")
  set(missing "")
  if(arg_UNPARSED_ARGUMENTS MATCHES "\\.cu(;|$)" AND NOT COALESCE_HAS_CUDA)
    list(APPEND missing nvcc)
  endif()
  foreach(library IN LISTS arg_LIBRARIES)
    if(NOT TARGET ${library})
      list(APPEND missing ${library})
    endif()
  endforeach()
  if(missing)
    list(JOIN missing ", " missing)
    coalesce_skip_test(${name} "needs ${missing}")
    return()
  endif()

  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE coalesce_options ${arg_LIBRARIES})
  if("coalesce_require_gpu" IN_LIST arg_LIBRARIES)
    coalesce_add_gpu_test(${name} ${name} ${arg_ARGS})
  elseif(NOT arg_NO_TEST)
    add_test(NAME ${name} COMMAND ${name} ${arg_ARGS})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
    if(arg_UNPARSED_ARGUMENTS MATCHES "\\.cu(;|$)")
      set_tests_properties(${name} PROPERTIES RESOURCE_LOCK gpu)  # Two at once would disturb each other's counters.
    endif()
  endif()
endfunction()

# Adds every folder below the current one that has a CMakeLists.txt.
function(coalesce_add_subfolders)
  file(GLOB lists CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/*/CMakeLists.txt")
  foreach(list IN LISTS lists)
    get_filename_component(folder "${list}" DIRECTORY)
    add_subdirectory("${folder}")
  endforeach()
endfunction()

# Compiles SOURCE to NAME.ARCHITECTURE.cubin in the current build folder, as the audit's tables were measured, and
# appends that file to the list RESULT.
function(coalesce_add_cubin result source architecture)
  get_filename_component(name "${source}" NAME_WE)
  set(cubin "${CMAKE_CURRENT_BINARY_DIR}/${name}.${architecture}.cubin")
  set(host "")
  if(CMAKE_CUDA_HOST_COMPILER)
    set(host "-ccbin=${CMAKE_CUDA_HOST_COMPILER}")
  endif()
  add_custom_command(OUTPUT "${cubin}" DEPENDS "${source}" DEPFILE "${cubin}.d" VERBATIM
                     COMMAND "${CMAKE_CUDA_COMPILER}" ${host} -std=c++17 -O3 -lineinfo -cubin -arch=sm_${architecture}
                             -MD -MF "${cubin}.d" "${source}" -o "${cubin}")
  set(${result} ${${result}} "${cubin}" PARENT_SCOPE)
endfunction()
