# Checks that every relative link of the manual leads to a file, and to a heading if it names one:
#
#   cmake -P tests/docs/links.cmake
cmake_minimum_required(VERSION 3.22)

get_filename_component(root "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
file(GLOB_RECURSE pages "${root}/docs/*.md")

# Sets `anchors` as GitHub derives them from the page's headings.
function(read_anchors page)
  file(STRINGS "${page}" headings REGEX "^#+ " ENCODING UTF-8)
  string(TOLOWER "${headings}" anchors)
  list(TRANSFORM anchors REPLACE "^#+ " "")
  list(TRANSFORM anchors REPLACE "[^a-z0-9_ -]" "")
  list(TRANSFORM anchors REPLACE " " "-")
  set(anchors "${anchors}" PARENT_SCOPE)
endfunction()

foreach(page IN LISTS pages ITEMS "${root}/README.md")
  get_filename_component(folder "${page}" DIRECTORY)
  file(READ "${page}" text)
  string(REPLACE "](" "@(" text "${text}")  # A bracket would break the list.
  string(REGEX MATCHALL "@\\([A-Za-z0-9_./#-]+\\)" links "${text}")
  foreach(link IN LISTS links)
    string(REGEX MATCH "^@\\(([^#]*)#?(.*)\\)$" link "${link}")
    set(anchor "${CMAKE_MATCH_2}")
    set(target "${folder}/${CMAKE_MATCH_1}")
    if(target STREQUAL "${folder}/")
      set(target "${page}")
    endif()
    if(NOT EXISTS "${target}")
      message(SEND_ERROR "${page} links to ${target}, which does not exist")
    elseif(anchor)
      read_anchors("${target}")
      if(NOT anchor IN_LIST anchors)
        message(SEND_ERROR "${page} links to #${anchor}, which is no heading of ${target}")
      endif()
    endif()
  endforeach()
endforeach()
