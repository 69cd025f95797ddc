# Finds ExecuTorch. Defines the target `layoutcheck_executorch`, the lists `kernel_libraries`,
# `thread_libraries` and `model_libraries`, and `kernel_library_name`. The environment variable
# LAYOUTCHECK_KERNELS chooses the kernel library.

set(CUDAToolkit_rt_LIBRARY rt CACHE STRING "")  # The package's search misses it in a conda sysroot.
find_package(executorch CONFIG REQUIRED)

# The PyPI package names its target one way, and an install from source another.
if(TARGET executorch::runtime)
  set(executorch_targets executorch::runtime)
elseif(CMAKE_VERSION VERSION_LESS 3.28)
  message(FATAL_ERROR "The ExecuTorch adapter needs CMake 3.28 or later")
else()
  if(NOT TARGET extension_tensor OR NOT TARGET extension_module_static)
    message(FATAL_ERROR "This ExecuTorch lacks extensions that the adapter needs. Configure it with "
      "-DEXECUTORCH_BUILD_EXTENSION_TENSOR=ON -DEXECUTORCH_BUILD_EXTENSION_MODULE=ON "
      "-DEXECUTORCH_BUILD_EXTENSION_NAMED_DATA_MAP=ON, and install it again.")
  endif()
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

# The portable and the optimized library register the same names, so only one can be linked. Each
# list has the fullest form first. Any other library of kernels, such as the quantized one, is linked too.
get_directory_property(kernel_libraries IMPORTED_TARGETS)
list(FILTER kernel_libraries INCLUDE REGEX "^executorch::kernels_|_ops_lib$")
set(optimized_forms
  executorch::kernels_optimized optimized_native_cpu_ops_lib optimized_portable_ops_lib optimized_ops_lib)
set(portable_forms executorch::kernels_portable portable_ops_lib)
set(installed_names)
foreach(name optimized portable)
  foreach(form IN LISTS ${name}_forms)
    if(form IN_LIST kernel_libraries AND NOT name IN_LIST installed_names)
      list(APPEND installed_names ${name})
      set(${name}_library ${form})
    endif()
  endforeach()
  list(REMOVE_ITEM kernel_libraries ${${name}_forms})
endforeach()

set(kernel_library_name "$ENV{LAYOUTCHECK_KERNELS}")
if(kernel_library_name STREQUAL "")
  list(APPEND installed_names custom)
  list(GET installed_names 0 kernel_library_name)
elseif(NOT kernel_library_name IN_LIST installed_names)
  list(JOIN installed_names " and " installed_names)
  if(NOT installed_names)
    set(installed_names neither)
  endif()
  message(FATAL_ERROR "LAYOUTCHECK_KERNELS is \"${kernel_library_name}\", and this ExecuTorch has no such "
    "kernel library. It has: ${installed_names}")
endif()
list(APPEND kernel_libraries ${${kernel_library_name}_library})

get_directory_property(thread_libraries IMPORTED_TARGETS)
list(FILTER thread_libraries INCLUDE REGEX "^(executorch::threadpool|extension_threadpool)$")

# What loads and runs a whole method. The PyPI package has the loaders in its runtime.
get_directory_property(model_libraries IMPORTED_TARGETS)
list(FILTER model_libraries INCLUDE REGEX
  "^(executorch::backend_xnnpack|xnnpack_backend|extension_module_static|extension_data_loader|extension_flat_tensor|extension_named_data_map)$")
