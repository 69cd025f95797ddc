#pragma once

#include <cstddef>

// The part of the CUDA runtime that cuda_device.cpp calls, for tests on a machine with no GPU.

// NOLINTBEGIN(readability-identifier-naming,performance-enum-size,modernize-avoid-c-arrays)
enum cudaError_t : int {
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorDevicesUnavailable = 46,
  cudaErrorNoDevice = 100,
  cudaErrorInvalidDevice = 101,
  cudaErrorIllegalAddress = 700,
  cudaErrorAssert = 710,
  cudaErrorHardwareStackError = 714,
  cudaErrorIllegalInstruction = 715,
  cudaErrorMisalignedAddress = 716,
  cudaErrorInvalidAddressSpace = 717,
  cudaErrorInvalidPc = 718,
  cudaErrorLaunchFailure = 719,
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice = 1, cudaMemcpyDeviceToHost = 2 };
struct cudaDeviceProp {
  char name[256];
};

cudaError_t cudaDriverGetVersion(int* version);
cudaError_t cudaFree(void* data);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device);
const char* cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetLastError();
cudaError_t cudaMalloc(void** data, std::size_t nbytes);
cudaError_t cudaMemcpy(void* to, const void* from, std::size_t nbytes, cudaMemcpyKind kind);
cudaError_t cudaMemset(void* data, int value, std::size_t nbytes);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaStreamSynchronize(void* stream);
// NOLINTEND(readability-identifier-naming,performance-enum-size,modernize-avoid-c-arrays)
