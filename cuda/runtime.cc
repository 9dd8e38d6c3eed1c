#include "cuda/runtime.h"

#include <algorithm>

#include "base/check.h"

namespace paddle_lite::gpu {
namespace {

void CheckAllocation(cudaError_t status, int64_t bytes, std::string_view where) {
  if (status == cudaErrorMemoryAllocation) throw Error(DescribeOutOfMemory(bytes, where));
  Check(status, "allocate memory");
}

// Formats 13000 as "13.0".
std::string CudaVersionName(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

}  // namespace

void Check(cudaError_t status, const char* action) {
  if (status != cudaSuccess) Fail("CUDA failed to {}: {}", action, cudaGetErrorString(status));
}

void RequireDriverAndCard() {
  int driver = 0;
  Check(cudaDriverGetVersion(&driver), "find the driver's version");
  Require(driver != 0, "cannot use a GPU: no NVIDIA driver is installed");
  int cards = 0;
  const cudaError_t status = cudaGetDeviceCount(&cards);
  Require(
      status != cudaErrorInsufficientDriver,
      "cannot use a GPU: this build needs a driver for CUDA {}, and the one installed is for {}",
      CudaVersionName(CUDART_VERSION), CudaVersionName(driver));
  Require(status != cudaErrorNoDevice,
          "cannot use a GPU: the NVIDIA driver finds no card, or CUDA_VISIBLE_DEVICES hides it");
  Check(status, "count the cards");
}

int ResolveCard(int number) {
  int answer = 0;
  Check(number < 0 ? cudaGetDevice(&answer) : cudaGetDeviceCount(&answer), "find the card");
  return number < 0 ? answer : number % answer;
}

CardScope::CardScope(int card) noexcept {
  int current = 0;
  runtime_is_alive_ = cudaGetDevice(&current) != cudaErrorCudartUnloading;
  if (runtime_is_alive_ && current != card && cudaSetDevice(card) == cudaSuccess)
    restored_ = current;
}

CardScope::~CardScope() {
  if (restored_ >= 0) cudaSetDevice(restored_);
}

int CardAttribute(int card, cudaDeviceAttr attribute) {
  int value = 0;
  Check(cudaDeviceGetAttribute(&value, attribute, card), "describe the card");
  return value;
}

int64_t MemoryOfCard(int card) {
  const CardScope scope(card);
  size_t free = 0;
  size_t total = 0;
  Check(cudaMemGetInfo(&free, &total), "describe the card");
  return static_cast<int64_t>(total);
}

Event::Event(int card) {
  const CardScope scope(card);
  cudaEvent_t event = nullptr;
  Check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
  handle_.reset(event);
}

void Event::Wait() const { Check(cudaEventSynchronize(get()), "finish its work"); }

Stream::Stream(int card) : card_(card) {
  const CardScope scope(card);
  cudaStream_t stream = nullptr;
  // The stream is non-blocking, so that a host program's use of the default stream cannot break a
  // graph capture.
  Check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  handle_.reset(stream, cudaStreamDestroy);
}

Memory Stream::AllocateOnDevice(int64_t bytes) const {
  const CardScope scope(card_);
  void* block = nullptr;
  CheckAllocation(cudaMalloc(&block, std::max<int64_t>(bytes, 1)), bytes, "on the GPU");
  return {static_cast<std::byte*>(block), [stream = *this](std::byte* memory) {
            const CardScope while_freeing(stream.card());
            stream.FinishQuietly();
            cudaFree(memory);
          }};
}

Memory Stream::AllocatePinned(int64_t bytes) const {
  const CardScope scope(card_);
  void* block = nullptr;
  CheckAllocation(cudaMallocHost(&block, bytes), bytes, "of pinned host memory");
  return {static_cast<std::byte*>(block), [stream = *this](std::byte* memory) {
            const CardScope while_freeing(stream.card());
            stream.FinishQuietly();
            cudaFreeHost(memory);
          }};
}

void Stream::Copy(const void* from, void* to, int64_t bytes, cudaMemcpyKind direction) const {
  const CardScope scope(card_);
  Check(cudaMemcpyAsync(to, from, bytes, direction, get()), "copy");
}

void Stream::Copy(const Matrix& from, const Matrix& to) const {
  const cudaMemcpyKind direction =
      to.device() == Device::kGpu ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
  if (from.contiguous() && to.contiguous()) {
    return Copy(from.data(), to.data(), from.bytes(), direction);
  }
  const int64_t size = SizeOf(from.dtype());
  const CardScope scope(card_);
  Check(cudaMemcpy2DAsync(to.data(), to.stride() * size, from.data(), from.stride() * size,
                          from.cols() * size, from.rows(), direction, get()),
        "copy rows");
}

void Stream::Fill(void* to, int byte, int64_t bytes) const {
  const CardScope scope(card_);
  Check(cudaMemsetAsync(to, byte, bytes, get()), "clear memory");
}

void Stream::Mark(const Event& event) const {
  const CardScope scope(card_);
  Check(cudaEventRecord(event.get(), get()), "record an event");
}

void Stream::Follow(const Stream& other, const Event& event) const {
  const CardScope scope(card_);
  other.Mark(event);
  Check(cudaStreamWaitEvent(get(), event.get(), cudaEventWaitDefault), "order two streams");
}

void Stream::Finish() const {
  const CardScope scope(card_);
  Check(cudaStreamSynchronize(get()), "finish its work");
}

void Stream::FinishQuietly() const noexcept {
  const CardScope scope(card_);
  cudaStreamSynchronize(get());
}

}  // namespace paddle_lite::gpu
