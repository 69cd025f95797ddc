set(CMAKE_UNITY_BUILD OFF)
# Debian keeps part of Python's headers one folder up, where a compiler with its own sysroot does not look.
list(GET Python_INCLUDE_DIRS 0 python_headers)
add_compile_options("-idirafter${python_headers}/..")
find_package(nanobind CONFIG REQUIRED)

# These need only the standard library of g++ 12, so that pip can build them on a plain system.
set(shared_sources
  core/tensor/layout.cpp core/tensor/layout_kind.cpp core/tensor/strided_copy.cpp fuzz/compare/numbers.cpp
  fuzz/operators/layout_plan.cpp fuzz/operators/layouts.cpp fuzz/operators/random_layouts.cpp fuzz/operators/stride_patterns.cpp
  fuzz/operators/special_values.cpp fuzz/operators/strides.cpp fuzz/operators/values.cpp fuzz/kinds/calls/tensor_shrinker.cpp fuzz/targets/elements.cpp)
list(TRANSFORM shared_sources PREPEND "${PROJECT_SOURCE_DIR}/")
nanobind_add_module(_native NB_SUPPRESS_WARNINGS native.cpp ${shared_sources})
target_compile_options(nanobind-static PRIVATE -w)
target_include_directories(_native PRIVATE "${PROJECT_SOURCE_DIR}" "${LAYOUTCHECK_INCLUDE_DIR}")
if(LAYOUTCHECK_TOOL)  # That takes a new compiler, whose library the user's Python may not have.
  target_link_options(_native PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)
  set_target_properties(_native PROPERTIES SKIP_BUILD_RPATH ON)
endif()
install(TARGETS _native DESTINATION layoutcheck)
