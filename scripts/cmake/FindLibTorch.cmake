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

# The numbers have moved from the first of these headers to the second.
foreach(header csrc/api/include/torch/version.h headeronly/version.h)
  if(EXISTS "${LibTorch_INCLUDE_DIR}/torch/${header}")
    file(READ "${LibTorch_INCLUDE_DIR}/torch/${header}" text)
    if(text MATCHES "define TORCH_VERSION[ \\\n]+\"([0-9]+\\.[0-9]+\\.[0-9]+)")
      set(LibTorch_VERSION "${CMAKE_MATCH_1}")
    endif()
  endif()
endforeach()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LibTorch
  REQUIRED_VARS LibTorch_INCLUDE_DIR LibTorch_C10 LibTorch_CPU LibTorch_VERSION
  VERSION_VAR LibTorch_VERSION
  REASON_FAILURE_MESSAGE "Set CMAKE_PREFIX_PATH to a LibTorch, or pip install torch.")

if(LibTorch_FOUND AND NOT TARGET LibTorch::ATen)
  add_library(LibTorch::ATen INTERFACE IMPORTED GLOBAL)
  target_include_directories(LibTorch::ATen INTERFACE "${LibTorch_INCLUDE_DIR}")
  target_link_libraries(LibTorch::ATen INTERFACE "${LibTorch_CPU}" "${LibTorch_C10}")
  # Its own needs, such as a libstdc++ newer than the compiler's, are met beside it when it loads.
  target_link_options(LibTorch::ATen INTERFACE LINKER:--allow-shlib-undefined)

  # A function that takes a std::string links only if both sides agree on what that is.
  try_compile(abi_matches SOURCE_FROM_CONTENT abi.cpp [[
      #include <c10/core/Device.h>
      int main() { return c10::Device(std::string("cpu")).is_cuda(); }]]
    LINK_LIBRARIES LibTorch::ATen CXX_STANDARD 23 NO_CACHE OUTPUT_VARIABLE log)
  if(NOT abi_matches)
    message(NOTICE "${log}")
    message(FATAL_ERROR
      "${CMAKE_CXX_COMPILER} cannot link with the LibTorch in ${library_dir}. The usual cause is another "
      "C++ ABI: LibTorch needs libstdc++, with the _GLIBCXX_USE_CXX11_ABI that it was built with.")
  endif()
endif()
