function(add_factory_adapter name)
  add_executable(${name} factory_adapter.cpp factories.cpp)
  target_link_libraries(${name} PRIVATE ${ARGN} layoutcheck_abort_trap layoutcheck_protocol layoutcheck_watched_core)
  set_target_properties(${name} PROPERTIES ENABLE_EXPORTS ON)
endfunction()

if(LAYOUTCHECK_ATEN_LIBRARIES)
  add_factory_adapter(layoutcheck-executorch-aten ${LAYOUTCHECK_ATEN_LIBRARIES})
  target_compile_definitions(layoutcheck-executorch-aten PRIVATE USE_ATEN_LIB)
  return()
endif()

include("${PROJECT_SOURCE_DIR}/scripts/cmake/ExecuTorch.cmake")

if(EMSCRIPTEN)  # A kernel's tensors need pages that can be protected.
  add_factory_adapter(layoutcheck-executorch layoutcheck_executorch)
  return()
endif()

add_executable(layoutcheck-executorch adapter.cpp factories.cpp kernels.cpp methods.cpp)
target_link_libraries(layoutcheck-executorch PRIVATE
  layoutcheck_executorch ${kernel_libraries} ${model_libraries} layoutcheck_abort_trap
  layoutcheck_call_memory layoutcheck_protocol ${CMAKE_DL_LIBS})
# Only the Python package gives CMake its version.
string(REGEX REPLACE "[+].*" "" version "${EXECUTORCH_BUILD_VERSION}")
if(NOT version)
  set(version "from source")
endif()
target_compile_definitions(layoutcheck-executorch PRIVATE "LAYOUTCHECK_EXECUTORCH_VERSION=\"${version}\""
  "LAYOUTCHECK_KERNEL_LIBRARY=\"${kernel_library_name}\"")
if(thread_libraries)
  target_link_libraries(layoutcheck-executorch PRIVATE ${thread_libraries})
  target_compile_definitions(layoutcheck-executorch PRIVATE LAYOUTCHECK_EXECUTORCH_THREADS)
endif()
# Exports the overflow hooks, for an ExecuTorch that was built with UBSan's check.
set_target_properties(layoutcheck-executorch PROPERTIES ENABLE_EXPORTS ON)

layoutcheck_benchmark(executorch_benchmark SOURCES factory_benchmark.cpp USES layoutcheck_executorch layoutcheck::core)

add_library(bad_commits MODULE EXCLUDE_FROM_ALL bad_commits.cpp model_bugs.cpp)
target_link_libraries(bad_commits PRIVATE layoutcheck_executorch)
target_include_directories(bad_commits PRIVATE "${PROJECT_SOURCE_DIR}")
set_target_properties(bad_commits PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

add_factory_adapter(stand-in-validator layoutcheck_executorch)
target_compile_options(stand-in-validator PRIVATE -include "${CMAKE_CURRENT_SOURCE_DIR}/validator_stand_in.h")
set_target_properties(stand-in-validator PROPERTIES EXCLUDE_FROM_ALL ON)
