// The driver and the card.

#include "tests/cuda/emulation/machine.h"

#include <cuda_runtime.h>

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
  *card = machine.card_in_use;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int card) {
  machine.card_in_use = card;
  return cudaSuccess;
}

// One multiprocessor, so that the tests' small matrices already make kernels loop over the grid.
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*card*/) {
  *value = attribute == cudaDevAttrMultiProcessorCount ? 1 : 8;
  return cudaSuccess;
}
