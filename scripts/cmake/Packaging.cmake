# What `cmake --install` gives: layoutcheck::core as a package, and the program with its data.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/layoutcheck")
install(TARGETS layoutcheck_core layoutcheck_model EXPORT layoutcheck)
install(EXPORT layoutcheck NAMESPACE layoutcheck:: FILE targets.cmake DESTINATION "${package_dir}")
write_basic_package_version_file(layoutcheck-config-version.cmake COMPATIBILITY AnyNewerVersion)
# Each major version of fmt has its own symbols, so code that calls its library needs the same one.
set(fmt_needed ${LAYOUTCHECK_OLDEST_FMT})
if(LAYOUTCHECK_LINK_FMT)
  math(EXPR next_major "${fmt_VERSION_MAJOR} + 1")
  set(fmt_needed "${fmt_VERSION_MAJOR}.${fmt_VERSION_MINOR}...<${next_major}")
endif()
configure_file(scripts/cmake/layoutcheck-config.cmake layoutcheck-config.cmake @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/layoutcheck-config.cmake" "${PROJECT_BINARY_DIR}/layoutcheck-config-version.cmake"
        DESTINATION "${package_dir}")

set(header_dir "${CMAKE_INSTALL_INCLUDEDIR}/layoutcheck")
install(FILES core/tensor.h DESTINATION "${header_dir}")
install(DIRECTORY core/device core/model core/tensor DESTINATION "${header_dir}"
        FILES_MATCHING PATTERN "*.h" REGEX "test_support|cuda_device|gather_kernel|stand_in" EXCLUDE)

if(LAYOUTCHECK_TOOL)
  set_target_properties(layoutcheck layoutcheck-aoti PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)  # To find LibTorch.
  install(TARGETS layoutcheck layoutcheck-aoti)
  install(DIRECTORY corpus DESTINATION "${CMAKE_INSTALL_DATADIR}/layoutcheck")
  install(FILES core/formats/case.schema.json DESTINATION "${CMAKE_INSTALL_DATADIR}/layoutcheck")

  # What `layoutcheck build-adapter` compiles.
  set(data_dir "${CMAKE_INSTALL_DATADIR}/layoutcheck")
  install(PROGRAMS scripts/build-adapter DESTINATION "${data_dir}")
  install(FILES CMakeLists.txt DESTINATION "${data_dir}/source")
  install(DIRECTORY core fuzz reference DESTINATION "${data_dir}/source" PATTERN testdata EXCLUDE)
  install(DIRECTORY scripts/cmake DESTINATION "${data_dir}/source/scripts")
  install(DIRECTORY ${adapter_headers} DESTINATION "${data_dir}/include")
endif()
