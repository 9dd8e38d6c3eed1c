// Stands in for the CUDA header of this name, so that a C++ compiler can build cuda/ unchanged. It
// declares what cuda/ uses and no more.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>

#define CUDART_VERSION 13000

namespace paddle_lite::emulation {

struct Stream;
struct Event;
struct Graph;

// The primitive behind warp shuffles and votes. The threads in `mask` synchronise, and each passes
// a value. Each gets the value of lane `source` or, for kAllLanes, a ballot of the nonzero values.
inline constexpr int kAllLanes = -1;
uint64_t MeetInWarp(unsigned mask, uint64_t value, int source);

}  // namespace paddle_lite::emulation

// The host's side.

enum cudaError_t {
  cudaSuccess,
  cudaErrorMemoryAllocation,
  cudaErrorInsufficientDriver,
  cudaErrorNoDevice,
  cudaErrorCudartUnloading,
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };
enum cudaDeviceAttr { cudaDevAttrMultiProcessorCount, cudaDevAttrComputeCapabilityMajor };
enum cudaStreamCaptureMode { cudaStreamCaptureModeThreadLocal };
enum : unsigned { cudaEventWaitDefault, cudaStreamNonBlocking, cudaEventDisableTiming };

using cudaStream_t = paddle_lite::emulation::Stream*;
using cudaEvent_t = paddle_lite::emulation::Event*;
using cudaGraph_t = paddle_lite::emulation::Graph*;
using cudaGraphExec_t = paddle_lite::emulation::Graph*;

struct dim3 {
  unsigned x = 1, y = 1, z = 1;
};

struct cudaLaunchConfig_t {
  dim3 gridDim;
  dim3 blockDim;
  size_t dynamicSmemBytes;
  cudaStream_t stream;
};

const char* cudaGetErrorString(cudaError_t status);
cudaError_t cudaDriverGetVersion(int* version);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDevice(int* card);
cudaError_t cudaSetDevice(int card);
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int card);

cudaError_t cudaMemGetInfo(size_t* free, size_t* total);
cudaError_t cudaMalloc(void** block, size_t bytes);
cudaError_t cudaFree(void* block);
cudaError_t cudaMallocHost(void** block, size_t bytes);
cudaError_t cudaFreeHost(void* block);
cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind direction,
                            cudaStream_t stream);
cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind direction,
                              cudaStream_t stream);

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventSynchronize(cudaEvent_t event);

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode);
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph);
cudaError_t cudaGraphDestroy(cudaGraph_t graph);
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long flags);
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream);
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable);

namespace paddle_lite::emulation {
void LaunchKernel(const cudaLaunchConfig_t& config, const std::function<void()>& thread);
}

template <typename... Parameters, typename... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               const Arguments&... arguments) {
  paddle_lite::emulation::LaunchKernel(*config, [=] { kernel(arguments...); });
  return cudaSuccess;
}

// The device's side. One thread runs at a time, so plain code is atomic.

#define __global__
#define __device__
#define __host__
#define __shared__  // Only `extern __shared__` works; threads.cc defines the array.
#define __grid_constant__
#define __launch_bounds__(threads, blocks)

extern dim3 threadIdx, blockIdx, gridDim;

void __syncthreads();
int __syncthreads_or(int vote);
inline void __threadfence() {}

inline unsigned __ballot_sync(unsigned mask, int vote) {
  return paddle_lite::emulation::MeetInWarp(mask, vote, paddle_lite::emulation::kAllLanes);
}

inline void __syncwarp(unsigned mask) { __ballot_sync(mask, 0); }

template <typename T>
T __shfl_sync(unsigned mask, T value, int source) {
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  bits = paddle_lite::emulation::MeetInWarp(mask, bits, source);
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

template <typename T>
T __shfl_xor_sync(unsigned mask, T value, int distance) {
  return __shfl_sync(mask, value, (threadIdx.x % 32) ^ distance);
}

inline unsigned atomicInc(unsigned* at, unsigned last) {
  const unsigned old = *at;
  *at = old >= last ? 0 : old + 1;
  return old;
}

inline unsigned long long atomicCAS(unsigned long long* at, unsigned long long expected,
                                    unsigned long long value) {
  const unsigned long long old = *at;
  if (old == expected) *at = value;
  return old;
}

inline unsigned long long atomicMin(unsigned long long* at, unsigned long long value) {
  const unsigned long long old = *at;
  if (value < old) *at = value;
  return old;
}

inline int __clz(int value) { return std::countl_zero(static_cast<unsigned>(value)); }
inline int __popc(unsigned value) { return std::popcount(value); }
inline int __float_as_int(float value) { return std::bit_cast<int>(value); }
