#pragma once

namespace paddle_lite {

struct GpuOptions {
  // Lets products round their factors to 10 bits of mantissa, for the tensor cores of sm_80 and up.
  bool tf32 = false;
  // Draws ids in a kernel, in place of copying each row of weights to the host.
  bool device_sampler = false;
  // Which card, from 0 and counting round. Below 0, the one that the calling thread is using.
  int card = -1;
};

}  // namespace paddle_lite
