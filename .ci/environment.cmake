# Downloads the conda-forge PACKAGES into build/deps/NAME.
cmake_minimum_required(VERSION 3.22)
set(COALESCE_DOWNLOAD ON)
include("${CMAKE_CURRENT_LIST_DIR}/../cmake/download.cmake")
coalesce_download(${NAME} CONDA ${PACKAGES})
