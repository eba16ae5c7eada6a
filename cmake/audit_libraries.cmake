# The libraries that coalesce-audit --run loads into a program. They need the toolkit's headers, but not nvcc.

function(coalesce_add_audit_library name source)
  add_library(${name} MODULE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${source}" ${ARGN})
  find_package(Threads REQUIRED)
  target_link_libraries(${name} PRIVATE coalesce::coalesce Threads::Threads ${CMAKE_DL_LIBS})
  target_include_directories(${name} SYSTEM PRIVATE "${COALESCE_CUDA_INCLUDE_DIR}")
  # Their own functions and the standard library's templates must not take the place of the program's.
  set(exports "${CMAKE_CURRENT_BINARY_DIR}/coalesce-exports.map")
  file(CONFIGURE OUTPUT "${exports}" CONTENT "{ global: cu*; __cuda*; InitializeInjection; local: *; };\n")
  target_link_options(${name} PRIVATE "LINKER:--version-script=${exports}")
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/lib/coalesce")
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "$<1:${folder}>")  # the same for each configuration
  target_compile_definitions(coalesce-audit PRIVATE "COALESCE_AUDIT_LIBRARIES=\"${folder}\"")
  add_dependencies(coalesce-audit ${name})
endfunction()

# The stand-in has the driver's name, so a static runtime or a library that opens the driver finds it instead, and is
# told what to do. Each function of the toolkit's headers that it does not define gets a weak one that says so.
function(coalesce_add_stand_in)
  file(READ "${COALESCE_CUDA_INCLUDE_DIR}/cuda_runtime_api.h" runtime)
  file(READ "${COALESCE_CUDA_INCLUDE_DIR}/cuda.h" driver)
  string(REGEX MATCHALL "CUDARTAPI cuda[A-Za-z0-9_]+|cuda[A-Za-z0-9]+_v[2-9]" lacks "${runtime}")
  string(REGEX MATCHALL "CUDAAPI cu[A-Z][A-Za-z0-9_]+|cu[A-Z][A-Za-z0-9]+_v[2-9]" needs_driver "${driver}")
  set(text "")
  foreach(handler lacks needs_driver)
    list(TRANSFORM ${handler} REPLACE ".* " "")
    list(REMOVE_DUPLICATES ${handler})
    list(REMOVE_ITEM ${handler} cudaGetErrorName)
    string(APPEND text "void coalesce_${handler}(const char*, const void*);\n")
    foreach(name IN LISTS ${handler})
      string(APPEND text "[[gnu::weak]] void ${name}() { coalesce_${handler}(\"${name}\", __builtin_return_address(0)); }\n")
    endforeach()
  endforeach()

  # The real runtime would ask the driver for the names of errors.
  file(STRINGS "${COALESCE_CUDA_INCLUDE_DIR}/driver_types.h" errors REGEX "^ *cuda(Success|Error[A-Za-z0-9]+) *= *[0-9]+")
  string(APPEND text "const char* cudaGetErrorName(int status) {\n")
  foreach(error IN LISTS errors)
    string(REGEX MATCH "(cuda[A-Za-z0-9]+) *= *([0-9]+)" error "${error}")
    string(APPEND text "  if (status == ${CMAKE_MATCH_2}) return \"${CMAKE_MATCH_1}\";\n")
  endforeach()
  string(APPEND text "  return \"unrecognized error code\";\n}\n")
  set(others "${CMAKE_CURRENT_BINARY_DIR}/coalesce-other-functions.cpp")
  file(CONFIGURE OUTPUT "${others}" CONTENT "extern \"C\" {\n@text@}\n" @ONLY)
  coalesce_add_audit_library(coalesce-stand-in stand_in.cpp "${others}")

  # With a default stream for each thread, the headers rename some functions.
  string(REGEX MATCHALL "API_PT(DS|SZ)\\(cu[A-Za-z0-9_]+\\)" renamed "${runtime}${driver}")
  list(TRANSFORM renamed REPLACE "API_PTDS\\((.+)\\)" "LINKER:--defsym=\\1_ptds=\\1")
  list(TRANSFORM renamed REPLACE "API_PTSZ\\((.+)\\)" "LINKER:--defsym=\\1_ptsz=\\1")
  target_link_options(coalesce-stand-in PRIVATE ${renamed} LINKER:--defsym=__cudaLaunchKernel_ptsz=__cudaLaunchKernel
                      LINKER:-soname,libcuda.so.1 LINKER:-Bsymbolic)
endfunction()

function(coalesce_add_audit_libraries)
  find_program(COALESCE_NVCC nvcc HINTS ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
  set(nvcc "${COALESCE_NVCC}")
  if(CMAKE_CUDA_COMPILER)
    set(nvcc "${CMAKE_CUDA_COMPILER}")
  endif()
  file(REAL_PATH "${nvcc}" nvcc)
  get_filename_component(toolkit "${nvcc}/../.." ABSOLUTE)
  find_path(COALESCE_CUDA_INCLUDE_DIR cuda_runtime_api.h HINTS ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES}
            "${toolkit}/include" "${toolkit}/targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include")
  if(NOT COALESCE_CUDA_INCLUDE_DIR OR (DEFINED COALESCE_CUDA AND NOT COALESCE_CUDA))
    message(STATUS "No CUDA toolkit: coalesce-audit is built without --run")
    return()
  endif()
  coalesce_add_stand_in()

  find_path(COALESCE_CUPTI_INCLUDE_DIR cupti.h HINTS "${COALESCE_CUDA_INCLUDE_DIR}" "${toolkit}/extras/CUPTI/include")
  if(NOT COALESCE_CUPTI_INCLUDE_DIR)
    message(STATUS "No CUPTI: coalesce-audit --run is built without its recorder for GPUs")
    return()
  endif()
  coalesce_add_audit_library(coalesce-recorder recorder.cpp)
  target_include_directories(coalesce-recorder SYSTEM PRIVATE "${COALESCE_CUPTI_INCLUDE_DIR}")
endfunction()
