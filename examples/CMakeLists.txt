# Like coalesce_add_program, for a program that cmake/examples.cmake runs too.
function(coalesce_add_example name)
  coalesce_add_program(${ARGV})
  if(TARGET ${name})
    set_property(GLOBAL APPEND PROPERTY coalesce_examples ${name})
  endif()
endfunction()

# The kernels are compiled once, for the program here and for the benchmark.
add_library(example_kernels STATIC support/catalogue.cpp)
target_include_directories(example_kernels PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(example_kernels PRIVATE coalesce_options)
if(COALESCE_HAS_CUDA)
  set_source_files_properties(main.cpp support/catalogue.cpp PROPERTIES LANGUAGE CUDA)
endif()
coalesce_add_example(examples main.cpp LIBRARIES example_kernels)
set_tests_properties(examples PROPERTIES RESOURCE_LOCK gpu)

# examples.cmake also audits the kernels, if this file names the table of their launches.
set(launches "")
if(COALESCE_HAS_CUDA AND COALESCE_CUOBJDUMP AND COALESCE_NVDISASM)
  target_compile_options(example_kernels PRIVATE -lineinfo)
  set(launches "${CMAKE_CURRENT_SOURCE_DIR}/launches.tsv")
endif()
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/audit.txt" "${launches}")

coalesce_add_subfolders()

get_property(programs GLOBAL PROPERTY coalesce_examples)
list(JOIN programs "\n" programs)
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/programs.txt" "${programs}")
