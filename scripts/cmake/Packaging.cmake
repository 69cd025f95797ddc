# What `cmake --install` gives: layoutcheck::core as a package, and the program with its data.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

if(LAYOUTCHECK_TOOL)
  install(TARGETS layoutcheck layoutcheck-aoti RUNTIME_DEPENDENCY_SET libraries)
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

if(SKBUILD)
  # The adapter lies with the data, where it is looked for last, so that one of the user's own wins.
  install(TARGETS layoutcheck-executorch RUNTIME_DEPENDENCY_SET libraries DESTINATION "${data_dir}")
  set_target_properties(layoutcheck layoutcheck-aoti PROPERTIES
    INSTALL_RPATH "$ORIGIN/../lib;$ORIGIN/../../../torch/lib")
  set_target_properties(layoutcheck-executorch PROPERTIES
    INSTALL_RPATH "$ORIGIN/../../lib;$ORIGIN/../../../../executorch/lib")
  # The wheel carries each library that is neither in a package that it runs on nor part of glibc.
  set(library_dirs $ENV{CMAKE_PREFIX_PATH} ${CMAKE_PREFIX_PATH})
  list(TRANSFORM library_dirs APPEND /lib)
  install(RUNTIME_DEPENDENCY_SET libraries DESTINATION "${CMAKE_INSTALL_LIBDIR}"
    DIRECTORIES ${library_dirs} ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES}
    PRE_EXCLUDE_REGEXES "^lib(torch|c10|executorch)" "^lib(c|m|dl|rt|pthread|stdc..|gcc_s)\\.so" "^ld-")
  # That search would take the system's C++ library, which may be older than the compiler's.
  foreach(name libstdc++.so.6 libgcc_s.so.1)
    find_file(path_of_${name} ${name} HINTS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES} NO_DEFAULT_PATH REQUIRED)
    file(REAL_PATH "${path_of_${name}}" library)
    install(FILES "${library}" RENAME ${name} DESTINATION "${CMAKE_INSTALL_LIBDIR}")
  endforeach()
  return()
elseif(LAYOUTCHECK_TOOL)
  set_target_properties(layoutcheck layoutcheck-aoti PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)  # To find LibTorch.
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
