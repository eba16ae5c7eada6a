# Checks that each mistake in a file gets one error, at its own line, with the expected words:
#
#   cmake -DSOURCE=tests/x/y_fail.cpp -DCOMPILER=g++ [-DCASE=regex] [-DSHOW=ON] -P tests/harness/compile_fail.cmake
#
# A case is compiled with its macro defined. With none defined, the file holds the twins and must compile.
#
#   #ifdef FAIL_column_read
#   // error: bank_conflict<ways<32>
#   static_assert(co::check(column<Plain>));
#   #else
#   static_assert(co::check(column<Padded>));
#   #endif
#
#   // error: REGEX       The error's first line matches. Blanks do not count, and the regex may leave out
#                         namespaces and integer suffixes. Several such comments must all match.
#   // error(nvcc): REGEX The same, for one of gcc, clang and nvcc.
#   // output: REGEX      The compiler's whole output matches.
#   // raised in a header The error may point into the library, if its trace names a line of the case.
#
# Most of a compilation is the includes, so all cases are first compiled together, and each error goes to the case at
# whose lines it points. A case that does not come out right that way is compiled alone, and that decides.
include("${CMAKE_CURRENT_LIST_DIR}/compiler.cmake")

get_filename_component(SOURCE "${SOURCE}" ABSOLUTE)
get_filename_component(file_name "${SOURCE}" NAME)

# These characters would split or join the elements of a CMake list, so control characters stand in for them.
string(ASCII 1 semicolon)
string(ASCII 2 open_bracket)
string(ASCII 3 close_bracket)
string(ASCII 4 backslash)

function(split_lines text result)
  string(REPLACE ";" "${semicolon}" text "${text}")
  string(REPLACE "[" "${open_bracket}" text "${text}")
  string(REPLACE "]" "${close_bracket}" text "${text}")
  string(REPLACE "\\" "${backslash}" text "${text}")
  string(REPLACE "\n" ";" text "${text}")
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

function(restore variable)
  string(REPLACE "${semicolon}" ";" text "${${variable}}")
  string(REPLACE "${open_bracket}" "[" text "${text}")
  string(REPLACE "${close_bracket}" "]" text "${text}")
  string(REPLACE "${backslash}" "\\" text "${text}")
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

# Sets `problem` unless TEXT, as printed or without namespaces and suffixes, matches each of the PATTERNS.
function(expect_all what text patterns)
  string(REGEX REPLACE "[A-Za-z_0-9]+::" "" plain "${text}")
  string(REGEX REPLACE "([0-9])[uUlL]+([>,])" "\\1\\2" plain "${plain}")
  string(REPLACE " " "" plain "${plain}")
  string(REPLACE " " "" text "${text}")
  foreach(pattern IN LISTS patterns)
    restore(pattern)
    string(REPLACE " " "" tight "${pattern}")
    if(NOT text MATCHES "${tight}" AND NOT plain MATCHES "${tight}")
      set(problem "${what} does not match '${pattern}'" PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

# Sets `problem` unless TEXT names a line of the source file between FIRST and LAST.
function(expect_line what text first last)
  string(REGEX MATCHALL "${file_name}[:(][0-9]+|line [0-9]+ of [^\n]*${file_name}" places "${text}")
  foreach(place IN LISTS places)
    string(REGEX MATCH "^line [0-9]+|[0-9]+$" number "${place}")
    string(REPLACE "line " "" number "${number}")
    if(number GREATER first AND number LESS last)
      return()
    endif()
  endforeach()
  set(problem "${what} does not point between lines ${first} and ${last} of ${file_name}" PARENT_SCOPE)
endfunction()

# Sets RESULT to the lines of the compiler's `log` that are errors.
function(errors_in_log result)
  split_lines("${log}" errors)
  list(FILTER errors INCLUDE REGEX "^([^ ].*: )?(fatal |catastrophic )?error( #[0-9]+(-D)?)?:")
  set(${result} "${errors}" PARENT_SCOPE)
endfunction()

# Sets `problem`, unless the ERRORS and the `log` are what the case NAME expects.
function(judge_case name errors)
  set(error_patterns "${error_patterns_${name}}")
  set(output_patterns "${output_patterns_${name}}")
  list(LENGTH errors count)
  restore(errors)
  string(LENGTH "${errors}" length)

  set(problem "")
  if(NOT error_patterns)
    set(problem "it has no '// error:' comment for ${compiler_kind}")
  elseif(NOT failed)
    set(problem "it compiled")
  elseif(NOT failed MATCHES "^[12]$" OR log MATCHES "internal compiler error|Stack dump")
    set(problem "the compiler crashed (${failed})")
  elseif(NOT count EQUAL 1)
    set(problem "it gave ${count} errors")
  elseif(length GREATER 2000)
    set(problem "its error has ${length} characters")
  else()
    string(REGEX MATCH "error[^:]*:.*" words "${errors}")
    expect_all("the output" "${log}" "${output_patterns}")
    expect_all("the error" "${words}" "${error_patterns}")
    if(raised_in_header_${name})
      expect_line("the trace" "${log}" ${begin_${name}} ${end_${name}})
    else()
      expect_line("the error" "${errors}" ${begin_${name}} ${end_${name}})
    endif()
  endif()
  set(problem "${problem}" PARENT_SCOPE)
endfunction()

function(check_alone name)
  run_front_end(${precompiled} -w -DFAIL_${name} "${SOURCE}")
  errors_in_log(errors)
  judge_case(${name} "${errors}")
  if(problem OR SHOW)
    message("---- ${name}\n${log}")
  endif()
  if(problem)
    message(SEND_ERROR "${name}: ${problem}")
  endif()
endfunction()

# Takes out of `unsettled` the cases that are right when compiled together. Those that look beyond their error's line
# stay, and so do all if an error points at no case.
function(check_together)
  set(together "")
  foreach(name IN LISTS unsettled)
    if(NOT raised_in_header_${name} AND NOT output_patterns_${name})
      list(APPEND together ${name})
    endif()
  endforeach()
  list(TRANSFORM together PREPEND -DFAIL_ OUTPUT_VARIABLE flags)
  if(compiler_kind STREQUAL clang)
    list(APPEND flags -ferror-limit=0)
  endif()
  run_front_end(${precompiled} -w ${flags} "${SOURCE}")
  errors_in_log(errors)
  foreach(error IN LISTS errors)
    set(owner "")
    if(error MATCHES "^[^ ]*${file_name}[:(]([0-9]+)")
      foreach(name IN LISTS together)
        if(CMAKE_MATCH_1 GREATER begin_${name} AND CMAKE_MATCH_1 LESS end_${name})
          set(owner ${name})
        endif()
      endforeach()
    endif()
    if(NOT owner)
      return()
    endif()
    list(APPEND errors_of_${owner} "${error}")
  endforeach()
  foreach(name IN LISTS together)
    judge_case(${name} "${errors_of_${name}}")
    if(NOT problem)
      list(REMOVE_ITEM unsettled ${name})
    endif()
  endforeach()
  set(unsettled "${unsettled}" PARENT_SCOPE)
endfunction()

# The includes at the top of the file are most of each compilation. nvcc has no precompiled headers.
function(precompile_leading_includes)
  set(includes "")
  foreach(line IN LISTS lines)
    if(line MATCHES "^#include <")
      string(APPEND includes "${line}\n")
    elseif(NOT line MATCHES "^(//.*)?$")
      break()
    endif()
  endforeach()
  if(compiler_kind STREQUAL nvcc OR NOT includes)
    return()
  endif()
  set(header "${WORK_DIR}/includes.hpp")
  file(WRITE "${header}" "${includes}")
  execute_process(COMMAND ${compiler_command} -c -x c++-header "${header}" -o "${header}.gch" COMMAND_ERROR_IS_FATAL ANY)
  set(precompiled -include "${header}" PARENT_SCOPE)
endfunction()

file(READ "${SOURCE}" text)
split_lines("${text}" lines)
precompile_leading_includes()

run_front_end(${precompiled} "${SOURCE}")
if(failed OR log MATCHES "report_constexpr_value")
  message("${log}")
  message(FATAL_ERROR "the twins do not compile in silence")
endif()

set(line_number 0)
set(unsettled "")
set(case_name "")
foreach(line IN LISTS lines)
  math(EXPR line_number "${line_number} + 1")
  if(case_name STREQUAL "" AND line MATCHES "^#ifdef FAIL_([A-Za-z0-9_]+)$")
    set(case_name ${CMAKE_MATCH_1})
    set(begin_${case_name} ${line_number})
  elseif(line MATCHES "^# *(if|elif).*FAIL_" OR (case_name AND line MATCHES "^# *(if|elif|endif)"))
    message(FATAL_ERROR "line ${line_number}: a case is '#ifdef FAIL_name', the mistake, '#else', its twin, '#endif'")
  elseif(line MATCHES "// (error|output)(\\(${compiler_kind}\\))?: (.+)$")
    list(APPEND ${CMAKE_MATCH_1}_patterns_${case_name} "${CMAKE_MATCH_3}")
  elseif(line MATCHES "// raised in a header")
    set(raised_in_header_${case_name} TRUE)
  elseif(NOT case_name STREQUAL "" AND line MATCHES "^#else")
    if(case_name MATCHES "${CASE}")
      set(end_${case_name} ${line_number})
      list(APPEND unsettled ${case_name})
    endif()
    set(case_name "")
  endif()
endforeach()

list(LENGTH unsettled checked)
if(checked GREATER 2 AND NOT SHOW)
  check_together()
endif()
list(LENGTH unsettled alone)
foreach(name IN LISTS unsettled)
  check_alone(${name})
endforeach()

file(REMOVE "${WORK_DIR}/includes.hpp.gch")
if(checked EQUAL 0)
  message(FATAL_ERROR "no case was found")
endif()
message(STATUS "${checked} cases checked with ${compiler_kind}, ${alone} of them alone")
