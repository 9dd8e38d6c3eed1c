// Reads and decodes samples on other threads, before they are needed.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <functional>
#include <mutex>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "math/thread_pool.h"
#include "paddle_lite/data/encoders/encoder.h"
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

// Decodes the images of several rows at once, on a pool of threads. The rows, and their errors,
// still come out in order.
class ImageDecoder {
 public:
  explicit ImageDecoder(int threads) : pool_(threads) {}

  // Drops the rows that have been read ahead.
  void Reset() {
    next_ = count_ = 0;
    is_at_end_ = false;
  }

  // `read` refills a sample, or returns false at the end. It calls Defer for each of its images.
  bool Next(Sample& sample, const std::function<bool(Sample&)>& read);
  // Leaves an image out of the sample that is being read. Its values will go in after the count at
  // index `count_at`. `place` is the row's, for messages.
  void Defer(const Encoder& encoder, const Fields& fields, size_t count_at, std::string place);

 private:
  struct Image {
    const Encoder* encoder;
    Fields fields;  // It points to the next two once the image is decoded.
    std::string value;
    std::filesystem::path folder;
    size_t count_at;
    std::string place;
  };

  struct Row {
    Sample sample;
    std::vector<Image> images;
    std::exception_ptr error;
  };

  void ReadGroup(const std::function<bool(Sample&)>& read);
  static void Decode(Image& image, Sample& sample);

  ThreadPool pool_;
  std::vector<Row> rows_;
  size_t count_ = 0;  // How many of the rows are in use.
  size_t next_ = 0;
  bool is_at_end_ = false;
};

}  // namespace paddle_lite
