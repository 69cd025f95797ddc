# The allocator registry and the simulated device are part of layoutcheck::core. CUDA is apart.
layoutcheck_library(layoutcheck_cuda SOURCES cuda_absent.cpp USES layoutcheck_model)

if(LAYOUTCHECK_TOOL)
  # It uses no GoogleTest, which a machine with a GPU and no network may lack.
  add_executable(cuda_device_test cuda_device_test.cpp)
  target_link_libraries(cuda_device_test PRIVATE layoutcheck_cuda layoutcheck::core)
  layoutcheck_gpu_test(gpu_allocator cuda_device_test)
endif()

if(LAYOUTCHECK_TESTS)
  layoutcheck_library(layoutcheck_stand_in_cuda SOURCES cuda_device.cpp stand_in/cuda_runtime.cpp USES layoutcheck_model)
  target_include_directories(layoutcheck_stand_in_cuda PRIVATE stand_in)
endif()

if(LAYOUTCHECK_CUDA)
  set(CUDAToolkit_rt_LIBRARY rt CACHE STRING "")  # The search misses it in a conda sysroot.
  find_package(CUDAToolkit QUIET)
endif()
if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  message(STATUS "Building without CUDA")
  return()
endif()
message(STATUS "Building with CUDA ${CUDAToolkit_VERSION}")

# nvcc is called directly, with the host compiler that it finds for itself. Enabling CMake's CUDA
# language would put that compiler's libstdc++ on the link line, ahead of the one LibTorch needs.
set(LAYOUTCHECK_NVCC_FLAGS "" CACHE STRING "More flags for nvcc, such as -arch=native or -ccbin")
separate_arguments(nvcc_flags NATIVE_COMMAND "${LAYOUTCHECK_NVCC_FLAGS}")
if(LAYOUTCHECK_WERROR)
  list(APPEND nvcc_flags -Werror all-warnings -Wno-deprecated-gpu-targets)
endif()
add_custom_command(OUTPUT gather_kernel.o DEPENDS gather_kernel.cu gather_kernel.h gather.h
  COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -std=c++17 -O2 -lineinfo -Xcompiler -fPIC ${nvcc_flags}
          -I "${LAYOUTCHECK_INCLUDE_DIR}" -c "${CMAKE_CURRENT_SOURCE_DIR}/gather_kernel.cu" -o gather_kernel.o)
set_property(TARGET layoutcheck_cuda PROPERTY SOURCES cuda_device.cpp "${CMAKE_CURRENT_BINARY_DIR}/gather_kernel.o")

# The static runtime looks for the driver on first use, so the program starts without one.
target_include_directories(layoutcheck_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(layoutcheck_cuda PRIVATE "${CUDA_cudart_static_LIBRARY}" ${CMAKE_DL_LIBS} rt pthread)
