#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace paddle_lite {

// One row as its encoders left it. For each: how many words it gave, and then those.
using Sample = std::vector<int32_t>;

// Makes samples on a thread of its own, a little ahead of whoever takes them. Samples are swapped
// and not copied, so their memory goes round and round.
class ReadAhead {
 public:
  // `read` refills a sample, or returns false at the end.
  explicit ReadAhead(std::function<bool(Sample&)> read);
  ~ReadAhead();

  // Returns false at the end. What `read` threw is thrown here, after the samples before it.
  bool Next(Sample& sample);

 private:
  struct Chunk {
    std::vector<Sample> samples;
    size_t count = 0;
    bool is_last = false;
    std::exception_ptr error;
  };

  void Fill(Chunk& chunk);
  void Produce();

  std::function<bool(Sample&)> read_;
  Chunk taking_;
  size_t taken_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  Chunk waiting_;  // This and the two flags are guarded by the mutex.
  bool is_waiting_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace paddle_lite
