# Uses coalesce as another project would, from a temporary folder outside the checkout.
cmake_minimum_required(VERSION 3.22)

get_filename_component(source_dir "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
execute_process(COMMAND mktemp -d OUTPUT_VARIABLE temporary OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(work "${temporary}/with space")
set(library "${work}/library")
file(COPY "${CMAKE_CURRENT_LIST_DIR}/consumer" DESTINATION "${work}")
# No tests, examples or benchmarks: a consumer that reached for them would fail.
file(COPY "${source_dir}/CMakeLists.txt" "${source_dir}/LICENSE" "${source_dir}/cmake" "${source_dir}/include"
     DESTINATION "${library}")

set(configure "${CMAKE_COMMAND}" -G "${GENERATOR}" "-DCMAKE_CXX_COMPILER=${CXX}")
set(configure_consumer ${configure} -S consumer -B build)

# expect(SUCCESS|FAILURE REGEX COMMAND...)
function(expect outcome pattern)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY "${work}" RESULT_VARIABLE failed OUTPUT_VARIABLE log
                  ERROR_VARIABLE log)
  set(seen SUCCESS)
  if(failed)
    set(seen FAILURE)
  endif()
  string(REGEX REPLACE "[ \n]+" " " unwrapped "${log}")
  if(NOT seen STREQUAL outcome OR NOT unwrapped MATCHES "${pattern}")
    message("${log}")
    message(FATAL_ERROR "Expected ${outcome} and '${pattern}' from: ${ARGN}\nThe files are kept in ${work}")
  endif()
endfunction()

function(run)
  expect(SUCCESS "" ${ARGN})
endfunction()

function(consume way location)
  run(${configure_consumer} -DWAY=${way} "-DCOALESCE=${location}" "-DBoost_ROOT=${BOOST}" ${ARGN})
  run("${CMAKE_COMMAND}" --build build)
  expect(SUCCESS "^32 wavefronts" "${work}/build/good")
  expect(FAILURE "bank_conflict<[a-z:]*ways<32" "${CMAKE_COMMAND}" --build build --target bad)
endfunction()

function(configure_library)
  run(${configure} -S library -B library-build -DCOALESCE_DEVELOP=OFF "-DBoost_ROOT=${BOOST}"
      -DCMAKE_SKIP_INSTALL_ALL_DEPENDENCY=ON)  # or packing would first build the command
endfunction()

set(with_cuda "")
if(NVCC)
  set(with_cuda -DWITH_CUDA=ON "-DCMAKE_CUDA_COMPILER=${NVCC}")
endif()

function(scenario_installed)
  configure_library()
  run("${CMAKE_COMMAND}" --install library-build --prefix "${work}/prefix")
  file(REMOVE_RECURSE "${library}" "${work}/library-build")
  consume(find_package "${work}/prefix" ${with_cuda})
endfunction()

function(scenario_audit)
  configure_library()
  run("${CMAKE_COMMAND}" --install library-build --prefix "${work}/prefix")
  file(REMOVE_RECURSE "${library}" "${work}/library-build")
  run(${configure_consumer} -DWAY=find_package "-DCOALESCE=${work}/prefix" "-DBoost_ROOT=${BOOST}" ${with_cuda} -DSTRIDE=2)
  expect(SUCCESS "coalesce-audit" "${CMAKE_COMMAND}" --build build --target help)

  # To build the command again would take half a minute.
  run(${configure_consumer} "-DCOALESCE_AUDIT_COMMAND=${AUDIT}")
  set(build "${CMAKE_COMMAND}" --build build --target)
  run(${build} no_worse_baseline)
  expect(SUCCESS "The gate passed" ${build} no_worse)
  expect(FAILURE "spread.cu:5: error: a request has an excess of 4" "${CMAKE_CTEST_COMMAND}" --test-dir build -V
         -R spread_audit)
  run(${configure_consumer} -DSTRIDE=3)
  expect(FAILURE "is 8, and the baseline has 4" ${build} no_worse)
endfunction()

# Installs this build, with its command, and uses it after it has been moved.
function(scenario_command)
  run("${CMAKE_COMMAND}" --install "${BUILD}" --prefix "${work}/first")
  file(RENAME "${work}/first" "${work}/prefix")
  run(${configure_consumer} -DWAY=find_package "-DCOALESCE=${work}/prefix" "-DBoost_ROOT=${BOOST}" ${with_cuda} -DSTRIDE=2)
  set(build "${CMAKE_COMMAND}" --build build --target)
  run(${build} program_baseline)
  expect(SUCCESS "/prefix/bin/coalesce-audit.*3 launches of spread.*The gate passed"
         "${CMAKE_CTEST_COMMAND}" --test-dir build -V -R "^program$")
  expect(FAILURE "with space/prefix/lib/coalesce" prefix/bin/coalesce-audit --run --no-gpu -- printenv LD_LIBRARY_PATH)
endfunction()

function(scenario_archive)
  configure_library()
  run("${CMAKE_CPACK_COMMAND}" --config library-build/CPackConfig.cmake -B "${work}/archives")
  file(GLOB archive "${work}/archives/coalesce-*.tar.gz")
  file(ARCHIVE_EXTRACT INPUT "${archive}" DESTINATION "${work}/unpacked")
  file(REMOVE_RECURSE "${library}" "${work}/library-build" "${work}/archives")
  consume(find_package "${work}/unpacked")
  file(GLOB single_header "${work}/unpacked/*/include/coalesce.hpp")
  expect(SUCCESS "COALESCE_RECORD" "${CMAKE_COMMAND}" -E cat ${single_header})
endfunction()

function(scenario_subdirectory)
  consume(add_subdirectory "${library}" ${with_cuda})
  run("${CMAKE_COMMAND}" --install build --prefix "${work}/prefix")
  if(EXISTS "${work}/prefix")
    message(FATAL_ERROR "coalesce installed itself along with the consumer")
  endif()
endfunction()

function(scenario_fetched)
  unset(ENV{GIT_DIR})  # A git hook sets these, and they would lead back to the checkout.
  unset(ENV{GIT_INDEX_FILE})
  set(git "${GIT}" -C "${library}" -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false)
  run(${git} init --initial-branch=main)
  run(${git} add .)
  run(${git} commit --message "Copy the library")
  consume(FetchContent "file://${library}")
endfunction()

function(scenario_without_boost)
  configure_library()
  run("${CMAKE_COMMAND}" --install library-build --prefix "${work}/prefix")
  set(hide_headers "-DCMAKE_FIND_ROOT_PATH=${work}/nothing" -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY)
  set(complaint "coalesce needs Boost's headers .* found none.* libboost-dev")
  expect(FAILURE "${complaint}" ${configure_consumer} -DWAY=add_subdirectory "-DCOALESCE=${library}" ${hide_headers})
  expect(FAILURE "${complaint}" ${configure_consumer} -DWAY=find_package "-DCOALESCE=${work}/prefix" ${hide_headers})

  file(WRITE "${work}/old/boost/version.hpp" "#define BOOST_LIB_VERSION \"1_65_1\"\n")
  file(TOUCH "${work}/old/boost/mp11.hpp" "${work}/old/boost/hana.hpp")
  expect(FAILURE "or newer, and found 1\\.65 in" ${configure_consumer} -U "CMAKE_FIND_ROOT_PATH*" "-DBoost_ROOT=${work}/old")

  # The remedy that the message gives must work in the same build folder.
  consume(find_package "${work}/prefix")
endfunction()

# A plain configuration of the whole checkout, on a machine that has only Boost, starts no package manager.
function(scenario_offline)
  file(WRITE "${work}/package-manager" "#!/bin/sh\ntouch '${work}/called'\nexit 1\n")
  file(CHMOD "${work}/package-manager" PERMISSIONS OWNER_READ OWNER_EXECUTE)
  set(options "-DCOALESCE_APT_GET=${work}/package-manager" "-DCOALESCE_CONDA=${work}/package-manager"
      "-DCOALESCE_DEPS_DIR=${work}/deps" "-DCOALESCE_BOOST_INCLUDE_DIR=${BOOST}" -DCOALESCE_CUDA=OFF
      "-DCMAKE_FIND_ROOT_PATH=${work}/nothing" -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY)
  expect(SUCCESS "tests and benchmarks are left out" ${configure} -S "${source_dir}" -B build ${options})
  run("${CMAKE_COMMAND}" --install build --prefix "${work}/prefix")
  if(EXISTS "${work}/called" OR EXISTS "${work}/deps")
    message(FATAL_ERROR "a plain configuration tried to download")
  endif()

  expect(FAILURE "doctest.h is missing" "${CMAKE_COMMAND}" -DBUILD_DIR=build -P "${source_dir}/cmake/test.cmake")
  if(NOT EXISTS "${work}/called")
    message(FATAL_ERROR "test.cmake did not try to download")
  endif()
endfunction()

cmake_language(CALL scenario_${SCENARIO})
file(REMOVE_RECURSE "${temporary}")
