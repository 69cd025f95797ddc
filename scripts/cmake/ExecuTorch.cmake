# Finds ExecuTorch. Defines the target `layoutcheck_executorch`, the lists `kernel_libraries`,
# `thread_libraries` and `model_libraries`, and `kernel_library_name`.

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

# Every library of kernels that the install has. Several sets register the same names, so of those
# only the first is taken.
get_directory_property(kernel_libraries IMPORTED_TARGETS)
list(FILTER kernel_libraries INCLUDE REGEX "^executorch::kernels_|_ops_lib$")
set(same_names optimized_native_cpu_ops_lib portable_ops_lib optimized_portable_ops_lib optimized_ops_lib)
foreach(library IN LISTS same_names)
  if(library IN_LIST kernel_libraries)
    list(REMOVE_ITEM kernel_libraries ${same_names})
    list(APPEND kernel_libraries ${library})
    break()
  endif()
endforeach()

# The optimized library has its own code for some operators, so a result holds for one library only.
set(kernel_library_name custom)
foreach(name portable optimized)
  if(kernel_libraries MATCHES "kernels_${name}|(^|;)${name}_[a-z_]*ops_lib")
    set(kernel_library_name ${name})
  endif()
endforeach()

get_directory_property(thread_libraries IMPORTED_TARGETS)
list(FILTER thread_libraries INCLUDE REGEX "^(executorch::threadpool|extension_threadpool)$")

# What loads and runs a whole method. The PyPI package has the loaders in its runtime.
get_directory_property(model_libraries IMPORTED_TARGETS)
list(FILTER model_libraries INCLUDE REGEX
  "^(executorch::backend_xnnpack|xnnpack_backend|extension_module_static|extension_data_loader|extension_flat_tensor|extension_named_data_map)$")
