# A user's project. WAY chooses how it gets coalesce, from the folder or git URL COALESCE.
cmake_minimum_required(VERSION 3.22)
project(consumer CXX)
enable_testing()

# Older than coalesce needs: linking to its target must raise it.
set(CMAKE_CXX_STANDARD 14)

if(WAY STREQUAL "find_package")
  find_package(coalesce 0.1 REQUIRED PATHS "${COALESCE}" NO_DEFAULT_PATH)
elseif(WAY STREQUAL "add_subdirectory")
  add_subdirectory("${COALESCE}" coalesce)
elseif(WAY STREQUAL "FetchContent")
  include(FetchContent)
  FetchContent_Declare(coalesce GIT_REPOSITORY "${COALESCE}" GIT_TAG main)
  FetchContent_MakeAvailable(coalesce)
endif()

add_executable(good tile.cpp)
target_compile_definitions(good PRIVATE PITCH=33)
target_link_libraries(good PRIVATE coalesce::coalesce)

add_executable(bad EXCLUDE_FROM_ALL tile.cpp)
target_compile_definitions(bad PRIVATE PITCH=32)
target_link_libraries(bad PRIVATE coalesce::coalesce)

# Projects often enable CUDA only in the folder that has the kernels.
if(WITH_CUDA)
  add_subdirectory(kernels)
endif()
