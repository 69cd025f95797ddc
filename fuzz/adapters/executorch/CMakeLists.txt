if(LAYOUTCHECK_ATEN_LIBRARIES)
  add_executable(layoutcheck-executorch-aten aten_adapter.cpp factories.cpp)
  target_compile_definitions(layoutcheck-executorch-aten PRIVATE USE_ATEN_LIB)
  target_link_libraries(layoutcheck-executorch-aten PRIVATE
    ${LAYOUTCHECK_ATEN_LIBRARIES} layoutcheck_abort_trap layoutcheck_protocol layoutcheck_watched_core)
  set_target_properties(layoutcheck-executorch-aten PROPERTIES ENABLE_EXPORTS ON)
  return()
endif()

include("${PROJECT_SOURCE_DIR}/scripts/cmake/ExecuTorch.cmake")

add_executable(layoutcheck-executorch adapter.cpp factories.cpp kernels.cpp methods.cpp)
target_link_libraries(layoutcheck-executorch PRIVATE
  layoutcheck_executorch ${kernel_libraries} ${model_libraries} layoutcheck_abort_trap
  layoutcheck_call_memory layoutcheck_protocol ${CMAKE_DL_LIBS})
if(NOT EXECUTORCH_BUILD_VERSION)
  set(EXECUTORCH_BUILD_VERSION "from source")
endif()
string(REGEX REPLACE "[+].*" "" version "${EXECUTORCH_BUILD_VERSION}")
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
