#pragma once

namespace paddle_lite {

struct GpuOptions {
  // Allows TF32: matrix products round their inputs to 10 mantissa bits, to use the tensor cores of
  // sm_80 and later.
  bool tf32 = false;
  // Samples ids in a GPU kernel, instead of copying each row of weights to the host.
  bool device_sampler = false;
  // The index of the GPU, modulo the number of GPUs. If negative, the calling thread's current
  // device is used.
  int card = -1;
  // Matrix products round their inputs to bfloat16, and sum in float32. Weights, activations and
  // gradients stay float32. It needs sm_80 or later.
  bool bf16 = false;
  // Leaves `card` as the calling thread's current device, which every call otherwise restores.
  // Restoring a device makes a CUDA context on it, so a process that uses one card should set this.
  bool stays_current = false;
};

}  // namespace paddle_lite
