# Install rules and the CPack archive. Nothing installed depends on its place, so the folder can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(config_dir "${CMAKE_INSTALL_DATADIR}/cmake/coalesce")
write_basic_package_version_file("${PROJECT_BINARY_DIR}/coalesce-config-version.cmake"
                                 COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/coalesce DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
# Generated on installing, so that it is never older than the headers beside it.
install(CODE "execute_process(COMMAND [[${CMAKE_COMMAND}]] [[-DOUTPUT=${PROJECT_BINARY_DIR}/coalesce.hpp]]
                              -P [[${PROJECT_SOURCE_DIR}/cmake/single_header.cmake]] COMMAND_ERROR_IS_FATAL ANY)")
install(FILES "${PROJECT_BINARY_DIR}/coalesce.hpp" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(TARGETS coalesce EXPORT coalesce-targets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(EXPORT coalesce-targets NAMESPACE coalesce:: DESTINATION "${config_dir}")
install(FILES cmake/coalesce-config.cmake cmake/find_boost.cmake "${PROJECT_BINARY_DIR}/coalesce-config-version.cmake"
        DESTINATION "${config_dir}")
install(FILES cmake/coalesce_audit.cmake cmake/audit_libraries.cmake cmake/audit_main.cpp cmake/recorder.cpp
              cmake/stand_in.cpp DESTINATION "${config_dir}")

# The headers can be installed with nothing built. The command looks for its libraries relative to itself.
if(TARGET coalesce-audit)
  install(TARGETS coalesce-audit DESTINATION bin OPTIONAL)
  install(CODE "if(NOT EXISTS [[$<TARGET_FILE:coalesce-audit>]])
                  message(STATUS [[Leaving out coalesce-audit, which has not been built]])
                endif()")
endif()
foreach(library coalesce-stand-in coalesce-recorder)
  if(TARGET ${library})
    install(TARGETS ${library} DESTINATION lib/coalesce OPTIONAL)
  endif()
endforeach()
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/coalesce")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME "coalesce-${PROJECT_VERSION}")
  set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git/" "${PROJECT_SOURCE_DIR}/build/")
  include(CPack)
endif()
