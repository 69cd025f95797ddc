set(CUDAToolkit_rt_LIBRARY rt CACHE STRING "")  # The package's search misses it in a conda sysroot.
find_package(executorch CONFIG REQUIRED)

# The PyPI package names its target one way, and an install from source another.
if(TARGET executorch::runtime)
  set(executorch_targets executorch::runtime)
else()
  set(executorch_targets extension_tensor executorch)
endif()
add_library(layoutcheck_executorch INTERFACE)
target_link_libraries(layoutcheck_executorch INTERFACE ${executorch_targets})
# ExecuTorch has its own c10 headers, which must come before those of any LibTorch that is installed.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  target_compile_options(layoutcheck_executorch INTERFACE
    --system-header-prefix=executorch/ --system-header-prefix=c10/ --system-header-prefix=torch/)
endif()

add_executable(layoutcheck-executorch abort_trap.cpp adapter.cpp)
target_link_libraries(layoutcheck-executorch PRIVATE layoutcheck_executorch layoutcheck_protocol)
# Exports the overflow hooks, for an ExecuTorch that was built with UBSan's check.
set_target_properties(layoutcheck-executorch PROPERTIES ENABLE_EXPORTS ON)

layoutcheck_benchmark(executorch_benchmark SOURCES factory_benchmark.cpp USES layoutcheck_executorch layoutcheck::core)
