// The CUDA runtime's objects, with owners and with every status checked.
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

// Throws an error that says which of the two is missing.
void RequireDriverAndCard();

// For the calling thread. A number past the last card counts on from the first.
void UseCard(int number);

// Of the card in use.
int CardAttribute(cudaDeviceAttr attribute);

// Waiting for the whole card spoils the recording of any thread, whatever its capture mode. So both
// hold this.
inline std::mutex recording_mutex;

// Owns a CUDA handle. Its deleter drops the status, since a destructor has nobody to tell.
template <typename Handle, typename Status = cudaError_t>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Status (*)(Handle)>;

// A point in a stream's work. One that was never marked counts as reached.
class Event {
 public:
  Event();

  cudaEvent_t get() const { return handle_.get(); }
  // Blocks the host until the point is reached.
  void Wait() const;

 private:
  Owned<cudaEvent_t> handle_{nullptr, cudaEventDestroy};
};

// A queue of work that runs behind the host. A copy of a Stream is the same queue.
class Stream {
 public:
  Stream();

  cudaStream_t get() const { return handle_.get(); }

  // Freeing either kind of memory first waits for this stream, whose work may still use it.
  Memory AllocateOnDevice(int64_t bytes) const;
  Memory AllocatePinned(int64_t bytes) const;

  void Copy(const void* from, void* to, int64_t bytes, cudaMemcpyKind direction) const;
  // Between matrices of one shape and type, on different devices, with any strides.
  void Copy(const Matrix& from, const Matrix& to) const;

  // Puts `event` after the work given so far.
  void Mark(const Event& event) const;
  // Holds back later work until `other` has done what it was given so far, as marked by `event`.
  void Follow(const Stream& other, const Event& event) const;

  // Blocks the host until all work is done.
  void Finish() const;
  // For destructors.
  void FinishQuietly() const noexcept { cudaStreamSynchronize(get()); }

 private:
  std::shared_ptr<std::remove_pointer_t<cudaStream_t>> handle_;
};

}  // namespace paddle_lite::gpu
