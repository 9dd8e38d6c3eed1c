// What the parts of the emulation share.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <mutex>

#include "tests/cuda/emulation/machine.h"

namespace paddle_lite::emulation {

// Aborts the test on behaviour that CUDA forbids or leaves undefined. Often there is no caller to
// throw to.
inline void Demand(bool condition, const char* violation) {
  if (condition) return;
  std::fprintf(stderr, "emulated CUDA: %s\n", violation);
  std::abort();
}

// Every call that uses the emulated machine holds this mutex.
inline std::recursive_mutex machine_mutex;

// Each thread has its own current device, as in CUDA.
inline thread_local int current_card = 0;

inline void DemandCurrentCard(int card) {
  Demand(card == current_card || machine.is_unloading,
         "a call was made while another card was current");
}

// streams.cc
void Launch(cudaStream_t stream, const std::function<void()>& kernel);
void Enqueue(cudaStream_t stream, const std::function<void()>& work);
void DemandNotRecording();
void DemandNoThreadRecording();

// memory.cc
// Whether the bytes lie within one live allocation on the current card.
bool IsOnDevice(const void* start, size_t bytes);
// Device memory is accessible only while queued work runs. Host code that touches it gets a
// SIGSEGV.
void SetDeviceMemoryOpen(bool open);

// threads.cc
void RunGrid(const cudaLaunchConfig_t& config, const std::function<void()>& thread);

}  // namespace paddle_lite::emulation
