cmake_minimum_required(VERSION 3.22)

file(STRINGS "${CMAKE_CURRENT_SOURCE_DIR}/include/coalesce/version.hpp" version REGEX "^#define COALESCE_VERSION_")
list(TRANSFORM version REPLACE ".* " "")
list(JOIN version . version)
project(coalesce VERSION ${version} DESCRIPTION "Compile-time checks of CUDA memory accesses" LANGUAGES CXX)

set(develop OFF)
if(PROJECT_IS_TOP_LEVEL AND CMAKE_SYSTEM_NAME STREQUAL "Linux")  # They include the audit, which needs Linux.
  set(develop ON)
endif()
option(COALESCE_DEVELOP "Build the tests, examples and benchmarks" ${develop})
option(COALESCE_INSTALL "Generate install and CPack rules" ${PROJECT_IS_TOP_LEVEL})

if(COALESCE_DEVELOP)
  include(cmake/dependencies.cmake)
endif()

include(cmake/find_boost.cmake)
if(NOT TARGET coalesce::boost)
  message(FATAL_ERROR "${COALESCE_BOOST_PROBLEM}")
endif()

add_library(coalesce INTERFACE)
add_library(coalesce::coalesce ALIAS coalesce)
target_include_directories(coalesce INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_link_libraries(coalesce INTERFACE coalesce::boost)
# Not cuda_std_17: that stops CMake in a project that enables CUDA in only some folders, and it is the default of nvcc.
target_compile_features(coalesce INTERFACE cxx_std_17)

include(cmake/coalesce_audit.cmake)

if(COALESCE_DEVELOP)
  enable_testing()
  include(cmake/programs.cmake)
  coalesce_add_audit_command()
  foreach(target coalesce-audit coalesce-stand-in coalesce-recorder)
    if(TARGET ${target})
      target_compile_options(${target} PRIVATE ${COALESCE_CXX_WARNINGS})
    endif()
  endforeach()
  add_subdirectory(examples)
  if(NOT COALESCE_EXAMPLES_ONLY)
    add_subdirectory(bench)
    add_subdirectory(tests)
  endif()
elseif(COALESCE_INSTALL AND PROJECT_IS_TOP_LEVEL AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  coalesce_add_audit_command()
endif()

if(COALESCE_INSTALL)
  include(cmake/package.cmake)
endif()
