// RAII wrappers for the CUDA runtime's objects, which check every status.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <type_traits>

#include "math/backend.h"

namespace paddle_lite::gpu {

// Throws unless `status` is success. `action` completes "CUDA failed to ...".
void Check(cudaError_t status, const char* action);

// Throws if there is no usable NVIDIA driver or no GPU, saying which.
void RequireDriverAndCard();

// The GPU that `number` stands for: that modulo the number of GPUs or, if it is negative, the
// calling thread's current one.
int ResolveCard(int number);

// Makes a GPU the calling thread's current device, and then restores the one before. Every call
// that depends on the current device has one, since a back end may be used from any thread, beside
// a host's own CUDA code. If it fails, the call that it guards reports the error.
class CardScope {
 public:
  explicit CardScope(int card) noexcept;
  CardScope(const CardScope&) = delete;
  CardScope& operator=(const CardScope&) = delete;
  ~CardScope();

  // False in the destructor of a static object that has outlived the CUDA runtime.
  bool runtime_is_alive() const { return runtime_is_alive_; }

 private:
  int restored_ = -1;
  bool runtime_is_alive_;
};

int CardAttribute(int card, cudaDeviceAttr attribute);
int64_t MemoryOfCard(int card);

// A device-wide synchronisation invalidates any thread's graph capture, whatever the capture mode.
// So code that captures and code that synchronises the device both hold this mutex.
inline std::mutex recording_mutex;

// Owns a CUDA handle. The deleter ignores the status, because a destructor cannot report it.
template <typename Handle, typename Status = cudaError_t>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Status (*)(Handle)>;

// A CUDA event. One that was never recorded counts as complete.
class Event {
 public:
  explicit Event(int card);

  cudaEvent_t get() const { return handle_.get(); }
  // Blocks the host until the event is complete.
  void Wait() const;

 private:
  Owned<cudaEvent_t> handle_{nullptr, cudaEventDestroy};
};

// A CUDA stream. Copies of a Stream refer to the same stream.
class Stream {
 public:
  explicit Stream(int card);

  int card() const { return card_; }
  cudaStream_t get() const { return handle_.get(); }

  // Freeing either kind of memory first waits for this stream, whose work may still use it.
  Memory AllocateOnDevice(int64_t bytes) const;
  Memory AllocatePinned(int64_t bytes) const;

  void Copy(const void* from, void* to, int64_t bytes, cudaMemcpyKind direction) const;
  // Copies between host and device matrices of the same shape and type, with any strides.
  void Copy(const Matrix& from, const Matrix& to) const;

  void Fill(void* to, int byte, int64_t bytes) const;

  // Records `event` after the work queued so far.
  void Mark(const Event& event) const;
  // Makes later work on this stream wait for the work queued so far on `other`. It uses `event` for
  // that.
  void Follow(const Stream& other, const Event& event) const;

  // Blocks the host until all work is done.
  void Finish() const;
  // Like Finish, but ignores errors. It is for destructors.
  void FinishQuietly() const noexcept;

 private:
  int card_;
  std::shared_ptr<std::remove_pointer_t<cudaStream_t>> handle_;
};

}  // namespace paddle_lite::gpu
