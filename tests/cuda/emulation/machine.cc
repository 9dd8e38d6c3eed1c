// The driver and the card.

#include "tests/cuda/emulation/machine.h"

#include <cuda_runtime.h>

#include "tests/cuda/emulation/internal.h"

namespace paddle_lite::emulation {

Machine machine;

}  // namespace paddle_lite::emulation

using paddle_lite::emulation::machine;

const char* cudaGetErrorString(cudaError_t /*status*/) { return "emulated error"; }

cudaError_t cudaDriverGetVersion(int* version) {
  *version = machine.driver_version;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  if (machine.driver_version < CUDART_VERSION) return cudaErrorInsufficientDriver;
  *count = machine.cards;
  return machine.cards == 0 ? cudaErrorNoDevice : cudaSuccess;
}

cudaError_t cudaGetDevice(int* card) {
  *card = paddle_lite::emulation::current_card;
  return machine.is_unloading ? cudaErrorCudartUnloading : cudaSuccess;
}

cudaError_t cudaSetDevice(int card) {
  paddle_lite::emulation::current_card = card;
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  *free = *total = machine.memory_bytes;
  return cudaSuccess;
}

// One multiprocessor, so that the tests' small matrices already make kernels loop over the grid.
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*card*/) {
  *value = attribute == cudaDevAttrMultiProcessorCount ? 1 : machine.generation;
  return cudaSuccess;
}
