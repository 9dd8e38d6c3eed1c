#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "paddle_lite/io/input_file.h"

namespace paddle_lite {

// One encoded row. For each encoder in turn, it has a count and then that many 32-bit values.
using Sample = std::vector<int32_t>;

// Prefetches samples on a background thread, and hands them over in chunks. Samples are swapped and
// not copied, so their memory is reused.
class ReadAhead {
 public:
  // Refills a sample, or returns false at the end. It calls its second argument while it waits for
  // a pipe, so that the samples read so far are handed over.
  using Read = std::function<bool(Sample&, const OnIdle&)>;
  // Sees each chunk before the consumer does, and may throw. The flag marks the last chunk.
  using Check = std::function<void(std::span<const Sample>, bool)>;

  // With a `check`, the samples of a chunk that ends in an error are dropped.
  explicit ReadAhead(Read read, Check check = {});
  ~ReadAhead();

  // Returns false at the end. Rethrows what `read` threw, after the samples that came before it.
  bool Next(Sample& sample);
  // Whether Next would have to wait for a pipe's writer.
  bool IsInputIdle();

 private:
  struct Chunk {
    std::vector<Sample> samples;
    size_t count = 0;
    size_t values = 0;  // In all its samples.
    bool is_last = false;
    bool ends_at_idle_input = false;
    std::exception_ptr error;
  };

  void Produce();
  void OnIdleInput();
  void CheckAndHandOver();
  void HandOver();
  void TakeChunk();

  Read read_;
  Check check_;

  // Only the background thread uses these two.
  Chunk filling_;
  bool has_reported_idle_ = false;

  // Only the consumer uses these two.
  Chunk taking_;
  size_t taken_ = 0;

  std::mutex mutex_;  // Guards the next three.
  Chunk ready_;
  bool is_ready_ = false;
  bool is_stopping_ = false;
  std::condition_variable changed_;
  std::thread thread_;
};

}  // namespace paddle_lite
