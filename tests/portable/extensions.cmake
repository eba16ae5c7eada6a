# Only support/compiler.hpp may name a compiler's builtins, and no header may use a name that windows.h defines away.
# The audit needs Linux, and nvrtc/ is for one compiler.
cmake_minimum_required(VERSION 3.22)

file(GLOB_RECURSE headers RELATIVE "${ROOT}" "${ROOT}/*.hpp" "${ROOT}/*.cuh")
list(FILTER headers EXCLUDE REGEX "^(audit/|nvrtc/|support/compiler.hpp)")
if(NOT headers)
  message(FATAL_ERROR "no header in ${ROOT}")
endif()

set(words "__builtin_[a-z_]+|__PRETTY_FUNCTION__|__alignof__|__int128|__cplusplus|far|near|small")
foreach(header IN LISTS headers)
  file(READ "${ROOT}/${header}" code)
  string(REGEX REPLACE "\\\\.|'\"'" "" code "${code}")
  string(REGEX REPLACE "//[^\n]*|/\\*[^*]*\\*/|\"[^\"\n]*\"" "" code "${code}")
  if(code MATCHES "[^A-Za-z0-9_](${words})[^A-Za-z0-9_]")
    message(SEND_ERROR "${header} uses ${CMAKE_MATCH_1}, which is not portable to Windows. See support/compiler.hpp")
  endif()
endforeach()
