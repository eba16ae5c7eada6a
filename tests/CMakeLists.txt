# A file's name decides how it is tested. tests/LAYER/NAME.EXT becomes the test LAYER_NAME.
#
#   *_test.cpp       doctest cases                    *_fail.cpp  mistakes, under g++, clang and nvcc
#   *_test.cu        doctest cases that need a GPU    *_fail.cu   mistakes, under nvcc (see harness/compile_fail.cmake)
#   *_host_test.cu   doctest cases that need nvcc     *cxx20*     compiled as C++20
#
# A file that includes CuTe or CUDA headers gets them, or is skipped. A layer's CMakeLists.txt can add anything else.

add_library(coalesce_test_main OBJECT harness/main.cpp)
target_link_libraries(coalesce_test_main PUBLIC doctest::doctest)
target_include_directories(coalesce_test_main INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(coalesce_test_main INTERFACE "COALESCE_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\""
                           DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

if(COALESCE_HAS_CUDA)
  add_library(coalesce_require_gpu OBJECT harness/require_gpu.cpp)
  target_link_libraries(coalesce_require_gpu PRIVATE coalesce_options CUDA::toolkit)
endif()

include(harness/front_end.cmake)
if(COALESCE_HAS_CUDA)
  add_library(coalesce_cuda_headers INTERFACE)
  target_include_directories(coalesce_cuda_headers SYSTEM INTERFACE ${COALESCE_HEADER_DIRS})
endif()
coalesce_add_header_tests()

# The quick tests cover the prover, the front end and the errors, and need only the host compiler.
set(quick_tests "^(hardware|engine|index|layout|analysis|release|diagnostics)_")
add_custom_target(quick)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
     */*_test.cpp */*_test.cu */*_fail.cpp */*_fail.cu)
foreach(source IN LISTS sources)
  string(REGEX REPLACE "\\.[a-z]+$" "" name "${source}")
  string(MAKE_C_IDENTIFIER "${name}" name)
  set(path "${CMAKE_CURRENT_SOURCE_DIR}/${source}")
  set(standard ${CMAKE_CXX_STANDARD})
  if(name MATCHES cxx20)
    set(standard 20)
  endif()

  if(name MATCHES "_fail$")
    coalesce_add_compile_fail(${name} "${path}" ${standard})
    if(name MATCHES "${quick_tests}" AND TEST ${name}_${COALESCE_HOST_KIND})
      set_tests_properties(${name}_${COALESCE_HOST_KIND} PROPERTIES LABELS quick)
    endif()
    continue()
  endif()
  coalesce_libraries_of("${path}" libraries)
  if(source MATCHES "\\.cu$")
    if(NOT name MATCHES "_host_test$")
      list(APPEND libraries coalesce_require_gpu)
    endif()
  elseif(libraries)
    list(APPEND libraries coalesce_cuda_headers)
  endif()
  coalesce_add_program(${name} ${source} LIBRARIES coalesce_test_main ${libraries})
  if(TARGET ${name})
    set_target_properties(${name} PROPERTIES CXX_STANDARD ${standard} CUDA_STANDARD ${standard})
    if(source MATCHES "\\.cpp$" AND name MATCHES "${quick_tests}")
      add_dependencies(quick ${name})
      set_tests_properties(${name} PROPERTIES LABELS quick)
    endif()
  endif()
endforeach()

coalesce_add_subfolders()
