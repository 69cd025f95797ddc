# Finds ATen's headers and libraries in a conda environment, a LibTorch archive or a pip torch, as
# the target LibTorch::ATen. Name one with CMAKE_PREFIX_PATH or Torch_DIR, or leave it to Python.
#
# Torch's own package is not used: that of a CUDA wheel fails without the toolkit it was built with.

if(NOT LibTorch_INCLUDE_DIR)
  set(roots ${CMAKE_PREFIX_PATH} $ENV{CMAKE_PREFIX_PATH})
  if(Torch_DIR)
    list(PREPEND roots "${Torch_DIR}/..")
  endif()
  execute_process(
    COMMAND python3 -c "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])"
    OUTPUT_VARIABLE pip_torch OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  # torch.utils.cmake_prefix_path is two folders below the root.
  find_path(LibTorch_INCLUDE_DIR ATen/EmptyTensor.h HINTS ${roots} ${pip_torch}
            PATH_SUFFIXES include ../../include NO_DEFAULT_PATH)
  find_path(LibTorch_INCLUDE_DIR ATen/EmptyTensor.h)
endif()

get_filename_component(library_dir "${LibTorch_INCLUDE_DIR}/../lib" ABSOLUTE)
find_library(LibTorch_C10 c10 HINTS "${library_dir}" NO_CMAKE_PATH)
find_library(LibTorch_CPU torch_cpu HINTS "${library_dir}" NO_CMAKE_PATH)
find_library(LibTorch_CUDA torch_cuda HINTS "${library_dir}" NO_DEFAULT_PATH)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LibTorch
  REQUIRED_VARS LibTorch_INCLUDE_DIR LibTorch_C10 LibTorch_CPU
  REASON_FAILURE_MESSAGE "Set CMAKE_PREFIX_PATH to a LibTorch, or pip install torch.")

if(LibTorch_FOUND AND NOT TARGET LibTorch::ATen)
  add_library(LibTorch::ATen INTERFACE IMPORTED GLOBAL)
  target_include_directories(LibTorch::ATen INTERFACE "${LibTorch_INCLUDE_DIR}")
  target_link_libraries(LibTorch::ATen INTERFACE "${LibTorch_CPU}" "${LibTorch_C10}")
  # Its own needs, such as a libstdc++ newer than the compiler's, are met beside it when it loads.
  target_link_options(LibTorch::ATen INTERFACE LINKER:--allow-shlib-undefined)
endif()
