# Builds each C++ reproducer in the folder REPRODUCERS, with ExecuTorch and none of our code.
cmake_minimum_required(VERSION 3.28)
project(reproducers CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
include(../cmake/ExecuTorch.cmake)

file(GLOB sources "${REPRODUCERS}/*.cpp")
foreach(source IN LISTS sources)
  cmake_path(GET source STEM LAST_ONLY name)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE layoutcheck_executorch ${kernel_libraries} ${thread_libraries})
  # The headers take most of the time, and are the same for all.
  if(first)
    target_precompile_headers(${name} REUSE_FROM ${first})
  else()
    set(first ${name})
    target_precompile_headers(${name} PRIVATE <executorch/extension/tensor/tensor.h>
      <executorch/runtime/core/evalue.h> <executorch/runtime/kernel/operator_registry.h>)
  endif()
endforeach()
